"""From the verdicts on single answers to each rule's pass rate, and the gate."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import ceil
from statistics import fmean
from typing import TYPE_CHECKING, Any

from turnproof.checks.results import Breach, RuleRate, RuleVerdict, Status, worsen
from turnproof.messages import joined, msg

if TYPE_CHECKING:
    from turnproof.suite import Rule

_EXAMPLES = 5
#: A dialog's id, a turn's number, and a verdict on that turn's answer.
Placed = tuple[str, int, RuleVerdict]


def status_from_counts(passed: int, failed: int, total: int, min_pass_rate: float) -> Status:
    """What has no verdict counts neither way: the status is `incomplete` while it could tip the rate."""
    # Rounded first, since 0.07 * 100 is a little over 7.
    needed = max(1, ceil(round(min_pass_rate * total, 9)))
    if passed >= needed:
        return "passed"
    return "failed" if failed and total - failed < needed else "incomplete"


def rule_rates(rules: Sequence["Rule"], verdicts: Iterable[Placed]) -> list[RuleRate]:
    by_rule: dict[str, list[Placed]] = {}
    for placed in verdicts:
        by_rule.setdefault(placed[2]["rule"], []).append(placed)
    return [_rate(rule, by_rule.get(rule.title, [])) for rule in rules]


def _rate(rule: "Rule", placed: Sequence[Placed]) -> RuleRate:
    verdicts = [verdict for _, _, verdict in placed]
    counts = Counter(verdict["holds"] for verdict in verdicts)
    scores = [verdict["score"] for verdict in verdicts if "score" in verdict]
    unpassed = sorted(
        (each for each in placed if not each[2]["holds"]),
        key=lambda each: (each[2]["holds"] is None, "reference_breaks" in each[2]),
    )
    rate = rate_from_counts(rule, counts[True], counts[False], len(verdicts))
    rate["mean_score"] = fmean(scores) if scores else None
    rate["broken_by_reference"] = sum("reference_breaks" in verdict for verdict in verdicts)
    rate["examples"] = [
        Breach(dialog_id=dialog_id, turn=turn, reason=verdict["reason"])
        for dialog_id, turn, verdict in unpassed[:_EXAMPLES]
    ]
    return rate


def rate_from_counts(rule: "Rule", passed: int, failed: int, answers: int) -> RuleRate:
    return RuleRate(
        name=rule.title,
        status=status_from_counts(passed, failed, answers, rule.min_pass_rate),
        passed=passed,
        failed=failed,
        unchecked=answers - passed - failed,
        pass_rate=passed / answers if answers else None,
        min_pass_rate=rule.min_pass_rate,
        mean_score=None,
        broken_by_reference=0,
        examples=[],
    )


def add_rates(report: Any, rates: Sequence[RuleRate]) -> None:
    """To a report of either kind, which then passes only if they all do."""
    report["rules"] = rates
    if broken := [rate["name"] for rate in rates if rate["status"] == "failed"]:
        why = msg("Rules broken: {names}.", joined("; ", broken))
    elif unchecked := [rate["name"] for rate in rates if rate["status"] == "incomplete"]:
        why = msg("Rules that could not be checked: {names}.", joined("; ", unchecked))
    else:
        return
    worsen(report, "failed" if broken else "incomplete")
    report["summary"] = why + " " + report["summary"]


def verdict_text(verdict: RuleVerdict) -> str:
    """For a verdict that is not a pass."""
    if verdict["holds"] is None:
        return msg("The rule «{rule}» could not be checked: {reason}", verdict["rule"], verdict["reason"])
    text = msg("Breaks the rule «{rule}»: {reason}", verdict["rule"], verdict["reason"])
    return text + msg(" (so does the reference)") if "reference_breaks" in verdict else text
