"""Scoring answers while more are still arriving."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from turnproof.blocking import together
from turnproof.options.common import Advance, unwatched
from turnproof.replay.results import TurnResult
from turnproof.replay.verdicts import Assessor, Case

# Enough to fill the models' batches, and few enough for progress to move.
_BATCH = 256


class Scorer:
    def __init__(self, assessor: Assessor, on_result: Callable[[Case, TurnResult], None]) -> None:
        self._assessor = assessor
        self._on_result = on_result
        self._waiting: deque[Case] = deque()
        self._woken = asyncio.Event()
        self._more_to_come = True

    def add(self, case: Case) -> None:
        if result := self._assessor.at_once(case):
            self._on_result(case, result)
        else:
            self._waiting.append(case)
            self._woken.set()

    async def score_during(self, source: Coroutine[Any, Any, None]) -> None:
        """Run `source`, which adds cases, and return when all of them have their result."""

        async def feed() -> None:
            await source
            self._more_to_come = False
            self._woken.set()

        await together(feed(), self._score())

    async def _score(self) -> None:
        while self._waiting or self._more_to_come:
            if not self._waiting:
                self._woken.clear()
                await self._woken.wait()
                continue
            batch = [self._waiting.popleft() for _ in range(min(_BATCH, len(self._waiting)))]
            for case, result in zip(batch, await self._assessor.with_models(batch), strict=True):
                self._on_result(case, result)


async def assess(cases: Sequence[Case], assessor: Assessor, on_turn: Advance = unwatched) -> list[TurnResult]:
    """The result of each case, in order."""
    results: dict[int, TurnResult] = {}

    def on_result(case: Case, result: TurnResult) -> None:
        results[id(case)] = result
        on_turn()

    scorer = Scorer(assessor, on_result)

    async def add_all() -> None:
        for case in cases:
            scorer.add(case)

    await scorer.score_during(add_all())
    return [results[id(case)] for case in cases]
