"""A suite's rules on the answers of a replay or a comparison. They gate apart from the turns' verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from turnproof.blocking import together
from turnproof.checks.answer import Answer, answer_to
from turnproof.checks.panel import Panel
from turnproof.checks.rates import add_rates, rule_rates, verdict_text
from turnproof.checks.results import RuleVerdict
from turnproof.checks.rules import check_answer
from turnproof.checks.soundness import NO_CALLS_SHOWN, near_misses, require_sound
from turnproof.dialog import Dialog, Tool, Turn
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.replay.results import DialogResult, Reason, Report, TurnResult, turns_of
from turnproof.replay.settings import Playback
from turnproof.replay.tool_results import further_answers
from turnproof.replay.verdicts import Case
from turnproof.suite import Rule, Suite
from turnproof.wire.messages import read_samples

_WORST_FIRST = (False, None, True)
#: A turn's result, its new answer (None if the agent gave none), and the reference's.
_Answered = tuple[TurnResult, Answer | None, Answer]


@dataclass(frozen=True, slots=True)
class Rulebook:
    rules: Sequence[Rule]
    #: Those that the agent is known to have.
    tools: Sequence[Tool]
    panel: Panel

    @classmethod
    def checked(cls, suite: Suite, dialogs: Sequence[Dialog], playback: Playback) -> "Rulebook":
        """Refuses a rule that could not fail on these dialogs, played like this."""
        if not playback.tools_visible and (rule := next((rule for rule in suite.rules if rule.tools), None)):
            raise InputError("The rule «{rule}» is about tool calls, but they are hidden.", rule.title)
        tools = playback.tools or tuple({t.name: t for dialog in dialogs for t in dialog.tools}.values())
        # A tool that only the reference still calls may have been renamed since.
        require_sound(suite.rules, tools, () if playback.tools else dialogs)
        return cls(suite.rules, tools, Panel(votes=suite.votes))

    async def check_dialogs(
        self,
        results: Sequence[DialogResult],
        reference: Sequence[Dialog],
        played: Sequence[Dialog],
        concurrency: int,
        *,
        live: bool,
    ) -> None:
        """`played` has the new answers. With `live` they followed each other, and not the recorded ones."""
        await self._check(_answers_in(results, reference, played, live), concurrency)

    async def check_pairs(
        self, cases: Sequence[Case], results: Sequence[TurnResult], concurrency: int
    ) -> None:
        """For `compare_turns`, which has no report to gate: a turn answers for its rules with its verdict."""
        await self._check(map(_answered, cases, results), concurrency)
        placed = (("", result["turn"], verdict) for result in results for verdict in result["rules"])
        statuses = {rate["name"]: rate["status"] for rate in rule_rates(self.rules, placed)}
        for result in results:
            for verdict in result["rules"]:
                if verdict["holds"] or statuses[verdict["rule"]] == "passed" or result["error"]:
                    continue
                result["reasons"].append(Reason(kind="rule", text=verdict_text(verdict)))
                if result["verdict"] != "degraded":
                    result["verdict"] = "error" if verdict["holds"] is None else "degraded"

    async def _check(self, queue: Iterator[_Answered], concurrency: int) -> None:
        async def work() -> None:
            for result, answer, reference in queue:
                result["rules"] = await self._verdicts(answer, result, reference)

        await together(*(work() for _ in range(concurrency)))

    async def _verdicts(
        self, answer: Answer | None, result: TurnResult, reference: Answer
    ) -> list[RuleVerdict]:
        if answer is None:
            reason = msg("the agent gave no answer")
            return [RuleVerdict(rule=rule.title, holds=None, reason=reason) for rule in self.rules]
        further = (replace(answer, reply=reply) for reply in read_samples(further_answers(result)))
        distinct = {_content(each): each for each in further if _content(each) != _content(answer)}
        verdicts = await self._worst(answer, *distinct.values())
        broken = {verdict["rule"] for verdict in verdicts if verdict["holds"] is False}
        if distinct or _content(answer) != _content(reference):
            # A rubric costs a request, so the reference is asked about only where that explains a failure.
            asked = [rule for rule in self.rules if not rule.rubric or rule.title in broken]
            earlier, _ = await check_answer(asked, reference, self.panel)
            broken = {verdict["rule"] for verdict in earlier if verdict["holds"] is False}
        for verdict in verdicts:
            if verdict["rule"] in broken:
                verdict["reference_breaks"] = True
        return verdicts

    async def _worst(self, *answers: Answer) -> list[RuleVerdict]:
        """A turn counts once. Only flagged ones are asked again, and their passes must not lift the rate."""
        worst: dict[str, RuleVerdict] = {}
        for number, answer in enumerate(answers):
            for verdict in (await check_answer(self.rules, answer, self.panel))[0]:
                if number and not verdict["holds"]:
                    verdict["reason"] = msg("{reason} (when asked again)", verdict["reason"])
                known = worst.get(verdict["rule"], verdict)
                worst[verdict["rule"]] = min(
                    known, verdict, key=lambda each: _WORST_FIRST.index(each["holds"])
                )
        return list(worst.values())

    def gate(self, report: Report) -> None:
        gate_by_rules(report, self.rules)
        turns = [turn for dialog in report["dialogs"] for turn in dialog["turns"]]
        called = {call["name"] for turn in turns for call in turn.get("actual_calls", ())}
        report["notes"] += near_misses(self.rules, called, self.tools)
        if not called and not self.tools and any(rule.tools for rule in self.rules):
            report["notes"].append(NO_CALLS_SHOWN)
        report["notes"] += [
            msg(
                "The reference itself breaks the rule «{rule}» in {n:,} answer."
                "|The reference itself breaks the rule «{rule}» in {n:,} answers.",
                rate["name"],
                rate["broken_by_reference"],
            )
            for rate in report["rules"]
            if rate["broken_by_reference"]
        ]


def gate_by_rules(report: Report, rules: Sequence[Rule]) -> None:
    """Add the pass rates. A broken rule fails the run whatever the reference and the baseline do."""
    turns = turns_of(report["dialogs"]).items()
    add_rates(
        report, rule_rates(rules, ((*at, each) for at, turn in turns for each in turn.get("rules", ())))
    )


def _answers_in(
    results: Sequence[DialogResult], reference: Sequence[Dialog], played: Sequence[Dialog], live: bool
) -> Iterator[_Answered]:
    old, new = _turns(reference), _turns(played)
    for dialog in results:
        for result in dialog["turns"]:
            key = dialog["dialog_id"], result["turn"]
            recorded = answer_to(*old[key], old[key][1].answer)
            if key not in new or new[key][1].error or not new[key][1].scored:
                yield result, None, recorded
            else:
                history = answer_to(*new[key]).history if live else recorded.history
                yield result, Answer(history, new[key][1].reply, recorded.reference), recorded


def _answered(case: Case, result: TurnResult) -> _Answered:
    recorded = answer_to(case.dialog, case.turn, case.turn.answer)
    return result, None if case.reply.error else replace(recorded, reply=case.reply.messages), recorded


def _turns(dialogs: Sequence[Dialog]) -> dict[tuple[str, int], tuple[Dialog, Turn]]:
    return {(dialog.id, turn.number): (dialog, turn) for dialog in dialogs for turn in dialog.turns}


def _content(answer: Answer) -> tuple[str, ...]:
    return answer.text, *(call.text for call in answer.calls)
