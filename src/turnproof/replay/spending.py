"""A replay's tokens and cost. A turn counts with its first answer, so that asking again is no rise."""

from turnproof.agents.protocol import Usage
from turnproof.messages import msg
from turnproof.money.prices import Prices
from turnproof.money.rises import Measured, Measures, against_baseline
from turnproof.money.spending import Meter, agent_cost
from turnproof.options.common import Money
from turnproof.replay.baseline import baseline_turns
from turnproof.replay.results import Report


def replay_measures(report: Report) -> Measures:
    each = {place: Measured(Usage.counted(t), t["latency_ms"]) for place, t in baseline_turns(report).items()}
    return Measures(report["configuration"], each)


def add_spending(
    report: Report, meter: Meter, prices: Prices, limits: Money, baseline: Report | None
) -> None:
    """`meter` holds all but the agent's first answers."""
    turns = [turn for dialog in report["dialogs"] for turn in dialog["turns"]]
    counted = [Usage.counted(turn) for turn in turns if "input_tokens" in turn]
    meter.add("agent", report["configuration"], sum(counted, Usage()))
    report["spending"] = meter.rows(prices)
    report["overall"] |= agent_cost(report["spending"], prices)
    if counted and (silent := sum("input_tokens" not in turn and not turn["error"] for turn in turns)):
        report["notes"].append(
            msg("Answers that reported no tokens, and are not in the cost: {count:,}.", silent)
        )
    if baseline:
        against_baseline(replay_measures(baseline), replay_measures(report), prices, limits).add_to(report)
