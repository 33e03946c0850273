"""A suite's rules on each answer of a simulated or recorded dialog."""

from collections.abc import Iterable, Iterator, Sequence

from turnproof.checks.answer import Answer, answer_to
from turnproof.checks.rates import rule_rates, verdict_text
from turnproof.checks.results import RuleRate
from turnproof.checks.rules import check_answer
from turnproof.dialog import Dialog
from turnproof.simulate.cast import Cast
from turnproof.simulate.results import RunResult
from turnproof.suite import Rule, Suite


async def check_rules(result: RunResult, suite: Suite, dialog: Dialog, cast: Cast) -> None:
    for turn, answer in _answers(dialog, suite.agent.greeting if suite.agent else None):
        verdicts, evidence = await check_answer(suite.rules, answer, cast.panel(suite, result))
        for verdict in verdicts:
            verdict["turn"] = turn
        result.setdefault("rules", []).extend(verdicts)
        result["evidence"] += evidence


def rates_in(runs: Iterable[RunResult], rules: Sequence[Rule]) -> list[RuleRate]:
    counted = (run for run in runs if run["outcome"] != "void")
    return rule_rates(rules, ((r["dialog_id"], v["turn"], v) for r in counted for v in r.get("rules", ())))


def hold_to(rules: Sequence[Rule], result: RunResult) -> None:
    """The run fails, or at least does not pass, if its own answers miss the pass rate of one of `rules`."""
    statuses = {rate["name"]: rate["status"] for rate in rates_in([result], rules)}
    for verdict in result.get("rules", ()):
        status, reason = statuses.get(verdict["rule"]), "" if verdict["holds"] else verdict_text(verdict)
        if status == "failed" and verdict["holds"] is False and result["outcome"] != "failed":
            result.update({"outcome": "failed", "score": 0, "reason": reason})
        elif status == "incomplete" and verdict["holds"] is None and result["outcome"] == "passed":
            result.update({"outcome": "error", "score": None, "reason": reason})


def _answers(dialog: Dialog, greeting: str | None) -> Iterator[tuple[int, Answer]]:
    """An agent that speaks first does so in turn 0."""
    if any(m.role == "assistant" and m.scored and m.content != greeting for m in dialog.opening):
        yield 0, Answer((), dialog.opening)
    for turn in dialog.turns:
        if turn.scored:
            yield turn.number, answer_to(dialog, turn)
