"""A suite's rules on one answer."""

from collections.abc import Sequence

from turnproof.checks.answer import Answer
from turnproof.checks.exact import Found, check_messages
from turnproof.checks.functions import ask_function
from turnproof.checks.panel import Panel
from turnproof.checks.results import Evidence, RuleVerdict, Unchecked
from turnproof.checks.rubric import ask_rubric
from turnproof.suite import Rule


async def check_answer(
    rules: Sequence[Rule], answer: Answer, panel: Panel
) -> tuple[list[RuleVerdict], list[Evidence]]:
    """A verdict for each rule that applies, and the places that break one."""
    verdicts: list[RuleVerdict] = []
    evidence: list[Evidence] = []
    for rule in rules:
        try:
            found = await _apply(rule, answer, panel)
        except Unchecked as cause:
            verdicts.append(RuleVerdict(rule=rule.title, holds=None, reason=str(cause)))
            continue
        if found:
            verdict = RuleVerdict(rule=rule.title, holds=found.holds)
            if found.score is not None:
                verdict["score"] = found.score
            if not found.holds:
                verdict["reason"] = found.reason
                evidence += found.evidence or _whole(answer)
            verdicts.append(verdict)
    return verdicts, evidence


def _whole(answer: Answer) -> list[Evidence]:
    """Where a rule names no place, the answer's last words are the place."""
    return [
        Evidence(criterion="check", good=False, message=index, quote=m.content, span=[0, len(m.content)])
        for index, m in enumerate(answer.reply, len(answer.history))
        if m.role == "assistant"
    ][-1:]


async def _apply(rule: Rule, answer: Answer, panel: Panel) -> Found | None:
    """None where a rule about words meets a turn of tool calls alone."""
    if rule.python:
        return await ask_function(rule, answer)
    if rule.rubric:
        return await ask_rubric(panel, rule.rubric, answer) if answer.text or answer.calls else None
    if not answer.text and not rule.not_called:
        return None
    messages = list(enumerate(answer.reply, len(answer.history)))
    return check_messages(rule, messages, answer.calls if rule.not_called else ())
