"""Answering an agent's tool calls from the results that the reference recorded, or else from mocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from turnproof.agents.protocol import AnswerCall
from turnproof.compare.effects import is_thought
from turnproof.compare.finding import Pair
from turnproof.compare.tool_calls import call_fault, rewordings
from turnproof.compare.values import Difference
from turnproof.dialog import Dialog, Message, ToolCall, Turn, calls_with_results
from turnproof.replay.rewordings import is_far, scored
from turnproof.replay.toolbox import UNAVAILABLE, Toolbox, calls_in, closing_calls


class _Recording:
    """The calls of a dialog with one of a turn's trusted replies, and how far the agent has followed it."""

    def __init__(
        self, before: Sequence[Message], reply: Sequence[Message], after: Sequence[Message], box: Toolbox
    ) -> None:
        earlier, own = calls_with_results(before), calls_with_results(reply)
        self.calls = [*earlier, *own, *calls_with_results(after)]
        self.own = range(len(earlier), len(earlier) + len(own))
        self.used: set[int] = set()
        #: The place after the last write that the agent has made. None once it has made one that is not here.
        self.position: int | None = len(earlier)
        self._box = box

    def candidates(self, call: ToolCall) -> Iterator[tuple[int, list[Difference]]]:
        """The calls that equal it but for free text, best first, each with the texts that differ."""
        places = [i for i in self.own if i not in self.used] if self._box.writes(call) else self._readable()
        found = ((i, rewordings(self.calls[i][0], call, self._box.varies, self._box.tools)) for i in places)
        return iter(sorted(((i, t) for i, t in found if t is not None), key=lambda each: len(each[1])))

    def _readable(self) -> list[int]:
        """The reads that saw the world as it is now. A call made twice gets its two results in order."""
        if self.position is None:
            return []

        def is_read(place: int) -> bool:
            return not self._box.writes(self.calls[place][0])

        ahead = list(takewhile(is_read, range(self.position, len(self.calls))))
        behind = list(takewhile(is_read, reversed(range(self.position))))
        own = [place for place in ahead if place in self.own]
        fresh = [place for place in own if place not in self.used]
        return list(dict.fromkeys([*fresh, *reversed(own), *behind, *ahead]))

    def result(self, place: int) -> Message | None:
        result = self.calls[place][1]
        return None if result is None or result.content == UNAVAILABLE else result

    def write(self, call: ToolCall) -> Message | None:
        place = next((place for place, _ in self.candidates(call)), None)
        if place is None:
            self.position = None
            return None
        self.used.add(place)
        if self.position is not None:
            self.position = max(self.position, place + 1)
        return self.result(place)


class RecordedTools:
    """Answers the calls of one turn. A call that gets no result ends the turn."""

    def __init__(self, dialog: Dialog, turn: Turn, box: Toolbox, mocks: AnswerCall | None) -> None:
        end = turn.start + len(turn.prompt) + len(turn.reply)
        before, after = dialog.messages[: turn.start], dialog.messages[end:]
        self._recordings = [
            _Recording(before, turn.reply, after, box),
            *(_Recording(before, sample, (), box) for sample in turn.samples),
        ]
        self._box, self._mocks = box, mocks
        self._closing = closing_calls(turn.reply)
        #: What the agent has yet to call before a turn that the log ends with calls is over.
        self._awaited = [c for c in calls_in(turn.reply) if c in self._closing or box.writes(c)]

    async def answer(self, call: ToolCall) -> Message | None:
        writes = self._box.writes(call)
        varies, tools = self._box.varies, self._box.tools
        twin = next((old for old in self._awaited if rewordings(old, call, varies, tools) is not None), None)
        if twin:
            self._awaited.remove(twin)
        if writes:
            result = next(filter(None, [recording.write(call) for recording in self._recordings]), None)
        else:
            result = await self._read(call)
        if twin and self._closing and (not self._awaited or (twin in self._closing and not result)):
            return None
        if result:
            return replace(result, tool_call_id=call.id)
        if call_fault(call, tools):
            return None
        if self._mocks and (result := await self._mocks(call)):
            return result
        if writes:
            return None
        return Message("tool", "ok" if is_thought(call.name) else UNAVAILABLE)

    async def _read(self, call: ToolCall) -> Message | None:
        found = [
            (recording, place, texts)
            for recording in self._recordings
            for place, texts in recording.candidates(call)
            if recording.result(place)
        ]
        for recording, place, texts in sorted(found, key=lambda each: len(each[2])):
            if not texts or (not is_thought(call.name) and await self._mean_the_same(texts)):
                recording.used.add(place)
                return recording.result(place)
        return None

    async def _mean_the_same(self, texts: Sequence[Difference]) -> bool:
        """A search for something else must not get the recorded result, which would hide the change."""
        gate = self._box.gate
        scores = await scored([Pair(t.expected, t.actual, varies=self._box.varies) for t in texts], gate)
        return not any(is_far(score, gate) or score.risk >= gate.meaning_threshold for score in scores)
