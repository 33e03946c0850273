"""A run is a generator that pauses where its requests are due, so that several can send theirs together.

It checks its inputs, yields its `Requests`, is sent what they gave, and returns its report.
"""

from collections.abc import Callable, Coroutine, Generator, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from turnproof.agents.interleaving import Interleaving
from turnproof.api.folder import logging_to
from turnproof.api.preloading import preloading
from turnproof.blocking import run_blocking, together
from turnproof.errors import TurnproofError
from turnproof.messages import msg
from turnproof.options.common import Advance, Reported

R = TypeVar("R")


class Requests(NamedTuple):
    steps: int
    label: str
    send: Callable[[Advance], Coroutine[Any, Any, Any]]


Staged = Generator[Requests, Any, R]


def perform(run: Staged[R], options: Reported) -> R:
    return perform_together({"": run}, options)[""]


def perform_together(
    runs: Mapping[str, Staged[R]],
    options: Reported,
    interleaving: Interleaving | None = None,
    on_start: Callable[[], object] | None = None,
) -> dict[str, R]:
    """No request is sent until every run has checked its inputs."""
    due: dict[str, Requests] = {}
    answers: dict[str, Any] = {}

    async def send(name: str, advance: Advance) -> None:
        if interleaving:
            interleaving.join()
        with blaming(name):
            answers[name] = await due[name].send(advance)

    with ExitStack() as stack:
        with preloading(vars(options)):
            for name, run in runs.items():
                with blaming(name):
                    due[name] = next(stack.enter_context(closing(run)))
        if on_start:
            on_start()
        first, steps = next(iter(runs)), sum(each.steps for each in due.values())
        out = Path(options.out) if options.out else None
        try:
            with options.progress(steps, due[first].label) as advance, logging_to(out):
                run_blocking(together(*(send(name, advance) for name in runs)))
        except Exception as error:
            runs[first].throw(error)  # its journal adds the advice to resume
        return {name: _finished(run, answers[name]) for name, run in runs.items()}


def _finished(run: Staged[R], answers: Any) -> R:
    try:
        run.send(answers)
    except StopIteration as end:
        return cast(R, end.value)
    raise AssertionError("a run pauses only once")


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """An error says which candidate it is about."""
    try:
        yield
    except TurnproofError as error:
        if name:
            error.args = (msg("Candidate {name}: {error}", name, error),)
        raise
