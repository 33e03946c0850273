"""From options to the rules of a replay or a comparison. A run with none imports nothing for them."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from turnproof.dialog import Dialog
from turnproof.money.spending import Meter
from turnproof.options.replay import Options
from turnproof.replay.results import Report
from turnproof.replay.settings import Playback

if TYPE_CHECKING:
    from turnproof.replay.rules import Rulebook
    from turnproof.simulate.cast import Cast
    from turnproof.suite import Suite

#: Connects a suite's arbiters, and imports its rules' functions.
Assemble = Callable[["Suite"], AbstractAsyncContextManager["Cast"]]


@dataclass(frozen=True)
class RunRules:
    book: "Rulebook | None" = None
    assemble: Assemble | None = None
    #: With the rules and their arbiters alone.
    suite: "Suite | None" = None

    @classmethod
    def chosen(cls, options: Options, dialogs: Sequence[Dialog], playback: Playback) -> "RunRules":
        if options.agent is None and options.rules is None:
            return cls()
        from turnproof.simulate.cast import assemble
        from turnproof.simulate.suite_file import load_suite, with_rules_of
        from turnproof.suite import Suite

        suite = with_rules_of(load_suite(options.agent) if options.agent else Suite(), options.rules)
        return cls.of(suite, dialogs, playback, partial(assemble, limits=options))

    @classmethod
    def of(
        cls, suite: "Suite", dialogs: Sequence[Dialog], playback: Playback, assemble: Assemble
    ) -> "RunRules":
        if not suite.rules:
            return cls()
        from turnproof.replay.rules import Rulebook
        from turnproof.simulate.cast import require_arbiter_for_rules

        require_arbiter_for_rules(suite)
        arbiters_alone = suite.model_copy(update={"agent": None, "simulator": None, "simulations": []})
        return cls(Rulebook.checked(suite, dialogs, playback), assemble, arbiters_alone)

    @asynccontextmanager
    async def connect(self, meter: Meter) -> AsyncIterator["Rulebook | None"]:
        if not (self.book and self.assemble and self.suite):
            yield None
            return
        async with self.assemble(self.suite) as cast:
            arbiters = [meter.around("arbiter", each) for each in cast.arbiters]
            yield replace(self.book, panel=replace(self.book.panel, arbiters=arbiters))

    def gate(self, report: Report) -> Report:
        if self.book:
            self.book.gate(report)
        return report
