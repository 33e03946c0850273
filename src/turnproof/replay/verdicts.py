"""The verdict on one answer: its metrics, and the findings that count under the gate."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from turnproof.agents.protocol import Replier, Reply
from turnproof.compare.finding import CONFLICTS, Finding, Pair
from turnproof.compare.meaning import is_uncertain
from turnproof.compare.scoring import Score, identical_score
from turnproof.dialog import Dialog, Turn
from turnproof.messages import msg
from turnproof.read_only import read_only
from turnproof.replay.call_review import CallReview, reported_calls, review_calls
from turnproof.replay.freed import freed_in
from turnproof.replay.pairs import accepted_texts, answered_samples, pairs_for
from turnproof.replay.results import METRICS, Reason, TurnResult, Verdict
from turnproof.replay.rewordings import rewording_findings, rewording_pair, scored
from turnproof.replay.settings import Gate, Playback
from turnproof.replay.tool_results import pointing
from turnproof.replay.toolbox import Toolbox, varies_in

#: A finding that comes this near to the threshold, as a share of it, is kept as a note.
_NOTED = 0.2
_MAX_NOTES = 5


@read_only
class Case:
    """One answer to one turn of the reference."""

    dialog: Dialog
    turn: Turn
    reply: Reply
    #: Set by the assessor, where tools are visible and either side has a call.
    calls: CallReview | None = None


def _only_calls(turn: Turn) -> bool:
    return not turn.error and not accepted_texts(turn) and any(m.tool_calls for m in turn.reply)


def _lacks_reference(case: Case) -> bool:
    """Silence can be compared only with silence, and a recorded error with nothing."""
    turn = case.turn
    return not (accepted_texts(turn) or _only_calls(turn)) and bool(turn.error or case.reply.text.strip())


def compared_turns(dialog: Dialog, playback: Playback) -> list[Turn]:
    return [t for t in dialog.turns if t.scored and (playback.tools_visible or not _only_calls(t))]


@dataclass(frozen=True, slots=True)
class Assessor:
    gate: Gate
    playback: Playback
    #: The optional LLM judge, for the turns that the local verdict is unsure of.
    judge: Replier | None = None

    def at_once(self, case: Case) -> TurnResult | None:
        """The result where no model is needed: an error, an unchanged text, a turn of tool calls alone."""
        case = self._reviewed(case)
        if error := case.reply.error or self._untestable(case):
            return self._failed(case, error)
        if case.calls and case.calls.reworded:
            return None
        for expected in accepted_texts(case.turn) or [""]:
            if expected.strip() == case.reply.text.strip():
                return self._result(case, expected, identical_score(expected), [], "identical")
            if case.calls and case.calls.faults and not case.reply.text:  # it stopped at a wrong call
                return self._result(case, expected, Score(dict.fromkeys(METRICS.values(), 0.0)), [], "same")
        return None

    async def with_models(self, cases: Sequence[Case]) -> list[TurnResult]:
        cases = [self._reviewed(case) for case in cases]
        await self._judge_rewordings(cases)
        options = [pairs_for(c.dialog, c.turn, c.reply.text, varies_in(c.turn, self.gate)) for c in cases]
        scores = iter(await scored([pair for pairs in options for pair in pairs], self.gate))
        closest = [min([(pair, next(scores)) for pair in pairs], key=self._distance) for pairs in options]
        return await asyncio.gather(*(self._decide(c, *best) for c, best in zip(cases, closest, strict=True)))

    def _toolbox(self, case: Case) -> Toolbox:
        return Toolbox.of(case.dialog, case.turn, self.playback, self.gate)

    def _reviewed(self, case: Case) -> Case:
        messages = case.reply.messages
        if not self.playback.tools_visible or not any(m.tool_calls for m in (*case.turn.reply, *messages)):
            return case
        if case.reply.error:
            return replace(case, calls=CallReview(case.turn))
        calls = review_calls(case.dialog, case.turn, messages, self._toolbox(case))
        return replace(case, turn=calls.turn, calls=calls)

    async def _judge_rewordings(self, cases: Sequence[Case]) -> None:
        texts = [
            (
                case.calls,
                change,
                text,
                rewording_pair(case.dialog, case.turn, change, text, self._toolbox(case)),
            )
            for case in cases
            if case.calls
            for change in case.calls.reworded
            for text in change.texts
        ]
        scores = await scored([pair for *_, pair in texts], self.gate) if texts else []
        threshold = self.gate.meaning_threshold
        for (calls, change, text, _), score in zip(texts, scores, strict=True):
            for finding in rewording_findings(change.call.name, text, score, self.gate):
                if finding.risk >= threshold:
                    (calls.excused if calls.unanswered else calls.faults).append(
                        replace(change, finding=finding)
                    )
                elif finding.risk >= _NOTED * threshold:
                    calls.notes.append(finding)

    def _failed(self, case: Case, error: str) -> TurnResult:
        failed = replace(case, reply=replace(case.reply, error=error))
        return self._result(failed, case.turn.answer, Score({}), [], "error")

    def _untestable(self, case: Case) -> str | None:
        """Why a reply that arrived is still no answer to compare."""
        turn, reply, calls = case.turn, case.reply, case.calls or CallReview(case.turn)
        if calls.faults:
            return None
        if calls.unanswered and calls.stopped and reply.text not in accepted_texts(turn):
            return _no_result(calls.unanswered.name)
        if turn.error and reply.text and reply.text == turn.answer:
            return msg("the answer repeats the recorded error: {error}", turn.error)
        if reply.messages and reply.messages[-1].role == "tool" and accepted_texts(turn):
            return msg("empty answer after the tool's result")
        return None

    def _distance(self, option: tuple[Pair, Score]) -> tuple[bool, bool, float]:
        _, score = option
        return bool(score.error), score.risk >= self.gate.meaning_threshold, -score.metrics.get("sem_sim", 0)

    async def _decide(self, case: Case, pair: Pair, score: Score) -> TurnResult:
        if score.error:
            return self._failed(case, score.error)
        if not pair.expected and not pair.actual:
            score = identical_score("")
        if self.gate.gate == "similarity":
            return self._result(case, pair.expected, score, self._too_far(score), "same")
        sound: Verdict = "same"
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

    def _result(
        self, case: Case, expected: str, score: Score, findings: list[Finding], sound: Verdict
    ) -> TurnResult:
        turn, reply = case.turn, case.reply
        extras: dict[str, Any] = reply.usage.counts()
        notes = notes_among(score.findings, self.gate.meaning_threshold) if reply.text else []
        if calls := case.calls:
            if calls.unanswered and not (reply.error or calls.faults) and (findings or calls.excused):
                return self._failed(case, _no_result(calls.unanswered.name))
            box, blamed = self._toolbox(case), [] if reply.error else calls.faults
            made = reported_calls(reply.messages, box, blamed)
            extras["expected_calls"] = pointing(reported_calls(turn.reply, box, blamed), "result", made)
            extras["actual_calls"] = made
            if blamed and (calls.unanswered or not reply.text):
                # The turn stopped at a wrong call, or went on without a result; the call alone explains it.
                findings, notes = [], []
            findings = [*(change.finding for change in blamed), *findings]
            notes += map(as_reason, calls.notes)
            sound = "same" if calls.notes and sound == "identical" else sound
        if not (expected or findings or reply.error) and _lacks_reference(case):
            return self._failed(case, _no_reference(turn)) | {"no_reference": True}
        if notes:
            extras["notes"] = notes
        if (findings or notes) and (samples := answered_samples(turn)):
            extras["samples"] = len(samples)
        varies = () if reply.error else varies_in(turn, self.gate)
        recorded, made_now = (turn.reply, reply.messages) if calls else ((), ())
        if freed := freed_in(varies, expected, recorded, reply.text, made_now):
            extras["freed"] = freed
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


def _no_reference(turn: Turn) -> str:
    return msg(
        "the reference has no answer to compare with ({cause}); accept this one if it is right, "
        "or record the dialog again",
        turn.error or msg("it is empty"),
    )


def _no_result(tool: str) -> str:
    return msg(
        "the agent got no result for its call of {name}, which the reference lacks, so the rest of the turn "
        "could not be tested; give the tool a mock, or record the dialog again",
        tool,
    )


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
