"""Playing a log within a budget, a whole dialog at a time."""

import hashlib
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from turnproof.agents import Client
from turnproof.agents.protocol import Reply, Request
from turnproof.dialog import Dialog, Message
from turnproof.journal import Journal
from turnproof.money.budget import Budget
from turnproof.money.forecast import Need
from turnproof.money.spending import Meter
from turnproof.options.common import unwatched
from turnproof.replay.asking import dialogs_of_answers
from turnproof.replay.run import Outcome


@dataclass(frozen=True)
class Rationing:
    budget: Budget
    journal: Journal
    needs: Callable[[Dialog], Iterable[Need]]

    async def play(
        self, dialogs: Sequence[Dialog], play: Callable[[list[Dialog]], Awaitable[object]]
    ) -> None:
        """Play all. The dialogs that the budget cannot finish come last, and their requests are refused."""
        left = await self._play_affordable(dialogs, play)
        self.budget.closed = self.budget.ran_out
        await play(left)

    async def _play_affordable(
        self, dialogs: Sequence[Dialog], play: Callable[[list[Dialog]], Awaitable[object]]
    ) -> list[Dialog]:
        """Returns the others."""
        budget, played = self.budget, set(dialogs_of_answers(self.journal))
        # Those that an earlier run began cost little or nothing now, so they would mislead the forecast.
        if begun := [dialog for dialog in dialogs if dialog.id in played]:
            await play(begun)
        forecasts = {d.id: budget.worth(self.needs(d)) for d in dialogs if d.id not in played}
        for wave in budget.waves((d for d in dialogs if d.id not in played), lambda d: forecasts[d.id]):
            with budget.measuring(sum(forecasts[dialog.id] for dialog in wave)):
                await play(wave)
            played.update(dialog.id for dialog in wave)
        return [dialog for dialog in dialogs if dialog.id not in played]

    async def replay(self, dialogs: Sequence[Dialog], replay: Callable[..., Awaitable[Outcome]]) -> Outcome:
        """`replay` is a `Replayer.run`. Only the waves count as progress."""
        left = await self._play_affordable(dialogs, replay)
        # Some findings show only across dialogs, so all are judged again together, from the journal.
        self.journal.reread()
        unplayed = {dialog.id for dialog in left}
        outcome = await replay([dialog for dialog in dialogs if dialog.id not in unplayed], on_turn=unwatched)
        # The rest stay in the report as errors, so that no share is counted of a part alone.
        self.budget.closed = True
        rest = await replay(left, on_turn=unwatched)
        place = {dialog.id: number for number, dialog in enumerate(dialogs)}
        return Outcome(
            sorted([*outcome.results, *rest.results], key=lambda result: place[result["dialog_id"]]),
            iter(sorted([*outcome.dialogs, *rest.dialogs], key=lambda dialog: place[dialog.id])),
        )


class RationedMeter(Meter):
    """Keeps opinions in the journal, or each resumed run would spend its budget on the old answers."""

    def __init__(self, rationing: Rationing) -> None:
        super().__init__(cap=rationing.budget.around)
        self._journal = rationing.journal

    def around(self, role: str, client: Client) -> Client:
        return client.through(partial(self._paid_once, super().around(role, client)))

    async def _paid_once(self, client: Client, request: Request) -> Reply:
        model = client.connection.model_dump_json(exclude={"api_key_env", "headers"})
        asked = [model, request.seed, request.temperature, *(m.content for m in request.messages)]
        key = "opinion " + hashlib.sha256(repr(asked).encode()).hexdigest()
        if kept := self._journal.earlier.get(key):
            return Reply((Message("assistant", kept["text"]),), cut_off=kept["cut_off"])
        reply = await client.reply(request)
        if not reply.error:
            text = reply.text.encode(errors="replace").decode()
            self._journal.add(key, {"text": text, "cut_off": reply.cut_off})
        return reply
