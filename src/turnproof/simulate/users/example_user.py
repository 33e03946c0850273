"""A user who follows a recorded dialog, giving the recorded reply that best fits what the agent said."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from turnproof.dialog import Dialog
from turnproof.simulate.results import Ending
from turnproof.simulate.users.user import Line, visible
from turnproof.text.gist import asks, stems, words

_SAME_WORDS = 0.8
_FITS = 0.5
# Between equal fits, the recorded order decides.
_NEXT_BONUS = 0.06
_UNUSED_BONUS = 0.03
_MAX_USES = 3


class Step(NamedTuple):
    #: What the recorded agent had just said.
    cue: str
    #: None after the recorded agent's last word.
    reply: str | None


def _steps(dialog: Dialog) -> list[Step]:
    steps, cue = [], ""
    for turn in dialog.turns:
        if turn.user.strip():
            steps.append(Step(cue, turn.user))
        cue = "".join(line.text for line in visible(turn.reply))
    return [*steps, Step(cue, None)]


class ExampleUser:
    def __init__(self, dialog: Dialog) -> None:
        self._steps = _steps(dialog)
        self._uses: Counter[int] = Counter()
        self.ending: Ending | None = None

    async def speak(self, chat: Sequence[Line]) -> str | None:
        said = chat[-1].text if chat else ""
        index = await self._choose(said) if self._uses else 0
        self._uses[index] += 1
        if self._uses[index] > _MAX_USES:
            self.ending = "agent_stuck"
            return None
        step = self._steps[index]
        if step.reply is None:
            self.ending = "no_fitting_reply" if asks(said) and not asks(step.cue) else "example_end"
        return step.reply

    async def _choose(self, said: str) -> int:
        end = len(self._steps) - 1
        unused = [index for index in range(1, end) if not self._uses[index]]
        # A question that was answered before can be answered again.
        repeatable = [i for i in range(1, end) if self._uses[i] and asks(self._steps[i].cue) and asks(said)]
        fits = await self._fits(said, [*unused, *repeatable, end])
        for index in unused:
            fits[index] += _NEXT_BONUS if index == unused[0] else _UNUSED_BONUS
        if not unused:
            fits[end] += _UNUSED_BONUS
        best = max(fits, key=fits.__getitem__)
        # Leaving early would fail a sound agent, so it takes the recorded last words themselves.
        if fits[best] >= (_SAME_WORDS if best == end and unused else _FITS):
            return best
        if asks(said) and (questions := [index for index in unused if asks(self._steps[index].cue)]):
            return max(questions, key=fits.__getitem__)
        return unused[0] if unused else end

    async def _fits(self, said: str, indexes: list[int]) -> dict[int, float]:
        cues = [self._steps[index].cue for index in indexes]
        wanted = stems(said)
        dice = (2 * len(wanted & other) / (len(wanted) + len(other) or 1) for other in map(stems, cues))
        fits = [1.0 if words(cue) == words(said) else fit for cue, fit in zip(cues, dice, strict=True)]
        if max(fits) < _SAME_WORDS and asks(said) and sum(map(asks, cues)) > 1:
            # The agent asks in other words, and only their meaning can tell which question this is.
            from turnproof.compare import model_process
            from turnproof.compare.similarity import similarities

            fits = await model_process.call(similarities, [(cue, said) for cue in cues])
        return dict(zip(indexes, fits, strict=True))
