"""The verdict on one answer: its metrics, and the findings that count under the gate."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from turnproof.agents import Client
from turnproof.agents.protocol import Reply, Usage
from turnproof.compare import model_process
from turnproof.compare.finding import CONFLICTS, Finding, Pair
from turnproof.compare.meaning import is_uncertain
from turnproof.compare.scoring import Score, identical_score, score_pairs
from turnproof.compare.tool_calls import compare_calls
from turnproof.dialog import Dialog, Message, Turn, calls_with_results
from turnproof.messages import msg
from turnproof.replay.pairs import accepted_texts, pairs_for
from turnproof.replay.player import tools_sent
from turnproof.replay.recorded_tools import lacks_result
from turnproof.replay.results import METRICS, Call, Reason, TurnResult, Verdict
from turnproof.replay.settings import Gate, Playback

#: A finding that comes this near to the threshold, as a share of it, is shown as a note.
_NOTED = 0.4
_MAX_NOTES = 5


@dataclass(frozen=True, slots=True)
class Case:
    """One answer to one turn of the reference."""

    dialog: Dialog
    turn: Turn
    reply: Reply


def varies_in(turn: Turn, gate: Gate) -> tuple[str, ...]:
    return (*gate.varies, *(pattern for message in turn.reply for pattern in message.varies))


def _only_calls(turn: Turn) -> bool:
    return not turn.error and not accepted_texts(turn) and any(m.tool_calls for m in turn.reply)


def compared_turns(dialog: Dialog, playback: Playback) -> list[Turn]:
    return [t for t in dialog.turns if t.scored and (playback.tools_visible or not _only_calls(t))]


@dataclass(frozen=True, slots=True)
class Assessor:
    gate: Gate
    playback: Playback
    #: The optional LLM judge, for the turns that the local verdict is unsure of.
    judge: Client | None = None

    def at_once(self, case: Case) -> TurnResult | None:
        """The result where no model is needed: an error, an unchanged text, a turn of tool calls alone."""
        text = case.reply.text
        if error := case.reply.error or self._untestable(case):
            return self._failed(case, error)
        for expected in accepted_texts(case.turn) or [""]:
            if expected.strip() == text.strip():
                return self._result(case, expected, identical_score(expected), [], "identical")
        return None

    async def with_models(self, cases: Sequence[Case]) -> list[TurnResult]:
        options = [pairs_for(c.dialog, c.turn, c.reply.text, varies_in(c.turn, self.gate)) for c in cases]
        scores = iter(
            await model_process.call(
                score_pairs,
                [pair for pairs in options for pair in pairs],
                self.gate.embedding_model,
                self.gate.name == "meaning",
                self.gate.cache,
            )
        )
        closest = [min([(pair, next(scores)) for pair in pairs], key=self._distance) for pairs in options]
        return await asyncio.gather(*(self._decide(c, *best) for c, best in zip(cases, closest, strict=True)))

    def _failed(self, case: Case, error: str) -> TurnResult:
        failed = replace(case, reply=replace(case.reply, error=error))
        return self._result(failed, case.turn.answer, Score({}), [], "error")

    def _untestable(self, case: Case) -> str | None:
        """Why a reply that arrived is still no answer to compare."""
        turn, reply = case.turn, case.reply
        tools = tools_sent(case.dialog, self.playback)
        if call := lacks_result(turn, reply, tools, varies_in(turn, self.gate)):
            return msg(
                "the reference has no result for its call of {name}, so the agent could not go on; record "
                "the dialog again with `turnproof record --agent SUITE`, whose mocks give results",
                call.name,
            )
        if turn.error and reply.text and reply.text == turn.answer:
            return msg("the answer repeats the recorded error: {error}", turn.error)
        fell_silent = reply.messages and reply.messages[-1].role == "tool" and accepted_texts(turn)
        if fell_silent and not self._tool_findings(case):
            return msg("empty answer after the tool's result")
        return None

    def _distance(self, option: tuple[Pair, Score]) -> tuple[bool, bool, float]:
        _, score = option
        return bool(score.error), score.risk >= self.gate.meaning_threshold, -score.metrics.get("sem_sim", 0)

    async def _decide(self, case: Case, pair: Pair, score: Score) -> TurnResult:
        if score.error:
            return self._failed(case, score.error)
        sound: Verdict = "same" if pair.expected or _only_calls(case.turn) else "improved"
        if self.gate.name == "similarity":
            return self._result(case, pair.expected, score, self._too_far(score), sound)
        findings = [finding for finding in score.findings if finding.risk >= self.gate.meaning_threshold]
        if case.reply.cut_off:
            findings = [finding for finding in findings if finding.kind != "cut_off"]
            findings.append(Finding("cut_off", msg("the server stopped the answer at its token limit")))
        elif self.judge and pair.expected and is_uncertain(score.findings, self.gate.meaning_threshold):
            from turnproof.compare.judge import second_opinion

            opinion = await second_opinion(self.judge, pair)
            if opinion.verdict == "degraded":
                findings.append(Finding("judge", opinion.reason))
            elif opinion.verdict == "same":
                findings = [finding for finding in findings if finding.kind in CONFLICTS]
                score = replace(score, findings=[f for f in score.findings if f.kind in CONFLICTS])
            elif opinion.verdict == "improved":
                # The findings stand: a weak judge takes a shorter answer for a better one.
                sound = "improved"
        return self._result(case, pair.expected, score, findings, sound)

    def _too_far(self, score: Score) -> list[Finding]:
        similarity = score.metrics.get("sem_sim", 1.0)
        if similarity >= self.gate.turn_threshold:
            return []
        return [
            Finding(
                "similarity",
                msg("similarity {similarity:.3f} is under {limit:g}", similarity, self.gate.turn_threshold),
            )
        ]

    def _tool_findings(self, case: Case) -> list[Finding]:
        # A reference that ended in an error does not say which calls are right.
        reference = case.reply.messages if case.turn.error else case.turn.reply
        return compare_calls(
            reference,
            case.reply.messages,
            tools_sent(case.dialog, self.playback),
            varies_in(case.turn, self.gate),
            recorded_tools=case.dialog.tools,
        )

    def _result(
        self, case: Case, expected: str, score: Score, findings: list[Finding], sound: Verdict
    ) -> TurnResult:
        turn, reply = case.turn, case.reply
        extras: dict[str, Any] = {}
        if reply.usage != Usage():
            extras |= {"input_tokens": reply.usage.input_tokens, "output_tokens": reply.usage.output_tokens}
        if self.playback.tools_visible and any(m.tool_calls for m in (*turn.reply, *reply.messages)):
            extras |= {"expected_calls": _calls(turn.reply), "actual_calls": _calls(reply.messages)}
            if not reply.error and (about_calls := self._tool_findings(case)):
                # A turn that stopped at a wrong call has no text; the call alone explains it.
                findings = about_calls + findings if reply.text else about_calls
        if reply.text and (notes := notes_among(score.findings, self.gate.meaning_threshold)):
            extras["notes"] = notes
        result = {
            "turn": turn.number,
            "user": turn.user,
            "expected": expected,
            "actual": reply.text,
            **{key: score.metrics.get(key) for key in METRICS.values()},
            "latency_ms": round(reply.latency_ms, 1) if reply.latency_ms and not reply.error else None,
            "error": reply.error,
            "verdict": "degraded" if findings else sound,
            "reasons": [as_reason(finding) for finding in findings],
            **extras,
        }
        return cast(TurnResult, result)


def _calls(messages: Sequence[Message]) -> list[Call]:
    return [
        Call(name=call.name, arguments=call.arguments, result=result.content if result else None)
        for call, result in calls_with_results(messages)
    ]


def notes_among(findings: Sequence[Finding], threshold: float) -> list[Reason]:
    return [as_reason(f) for f in findings if _NOTED * threshold <= f.risk < threshold][:_MAX_NOTES]


def as_reason(finding: Finding) -> Reason:
    reason = Reason(kind=finding.kind, text=finding.text)
    if finding.expected_span:
        reason["expected_span"] = list(finding.expected_span)
    if finding.actual_span:
        reason["actual_span"] = list(finding.actual_span)
    if finding.risk < 1:
        reason["risk"] = finding.risk
    if finding.headline:
        reason["headline"] = finding.headline
    if finding.terms:
        reason["terms"] = sorted(finding.terms)
    return reason
