"""The DBOS queue. Jobs enter it in the same transaction as the rows that they serve."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions
from sqlalchemy import ColumnElement
from sqlalchemy.orm import Session

from turnproof.server import limits
from turnproof.server.store import repeats, replays, samplings
from turnproof.server.store.database import Database
from turnproof.server.store.replays import ReplayOptions
from turnproof.server.store.settings import Settings
from turnproof.server.store.tables import ReferenceRow, ReplayRow, SamplingRow, VersionRow
from turnproof.suite import Simulation

APPLICATION = "turnproof"
QUEUE = "conversations"
#: Pickle, the default, would let whoever writes to the database run code on the workers.
SERIALIZER = DBOSPortableJSONSerializer()

Kind = Literal["repeat", "batch", "sampling"]

_POLL_SECONDS = 0.25
#: The priority that comes after every repeat's.
_LAST = limits.CONVERSATIONS + 1


@dataclass
class Change:
    """A transaction that also starts or stops jobs."""

    session: Session
    client: DBOSClient
    stopped: list[str] = field(default_factory=list)

    def start_repeats(self, version: VersionRow, simulations: Sequence[Simulation]) -> None:
        """First repeats go before second ones, so one agent's long run does not hold up another's save."""
        self._start("repeat", repeats.plan(self.session, version, simulations))

    def start_replay(
        self,
        reference: ReferenceRow,
        version: VersionRow,
        options: ReplayOptions,
        *,
        on_save: bool = False,
        names: Collection[str] | None = None,
    ) -> ReplayRow:
        """`names` are the dialogs that the options select, if they do."""
        replay = ReplayRow(version_id=version.id, options=options.stored(), on_save=on_save)
        self._start("batch", dict.fromkeys(replays.plan(self.session, reference, replay, names), _LAST))
        return replay

    def start_sampling(self, reference: ReferenceRow, job: SamplingRow, names: Collection[str]) -> None:
        self._start("sampling", dict.fromkeys(samplings.plan(self.session, reference, job, names), _LAST))

    def continue_replay(self, replay: ReplayRow, batches: list[list[Any]]) -> None:
        """Ahead of the replays that were started since."""
        ids = replays.add_batches(self.session, replay, batches)
        self._start("batch", dict.fromkeys(ids, limits.CONVERSATIONS))

    def _start(self, kind: Kind, priorities: Mapping[int, int]) -> None:
        for id_, priority in priorities.items():
            options = EnqueueOptions(
                queue_name=QUEUE, workflow_name=kind, workflow_id=f"{kind}-{id_}", priority=priority
            )
            self.client.enqueue_in_transaction(self.session, options, id_)

    def stop_repeats(self, version: VersionRow, names: Sequence[str] | None = None) -> None:
        self.stopped += [f"repeat-{id_}" for id_ in repeats.cancel(self.session, version, names)]

    def stop_replays(self, *conditions: ColumnElement[bool]) -> None:
        self.stopped += [f"batch-{id_}" for id_ in replays.stop(self.session, *conditions)]

    def stop_sampling(self, reference_id: int) -> None:
        self.stopped += [f"sampling-{id_}" for id_ in samplings.cancel(self.session, reference_id)]


class Queue:
    def __init__(self, database: Database) -> None:
        self._database = database
        #: Tells the process that runs this server's jobs to look at the queue now.
        self.wake: Callable[[], None] = lambda: None
        DBOS.migrate(database.url)
        self._client = DBOSClient(
            system_database_engine=database.engine, serializer=SERIALIZER, application_name=APPLICATION
        )

    @contextmanager
    def change(self) -> Iterator[Change]:
        with self._database.write() as session:
            change = Change(session, self._client)
            yield change
        # The rows already say "cancelled", and jobs obey them. This only frees their places at once.
        if change.stopped:
            self._client.cancel_workflows(change.stopped)
        self.wake()

    def apply(self, settings: Settings) -> None:
        """The limits are kept in the database, so every worker follows them from its next poll."""
        self._client.register_queue(
            QUEUE,
            global_concurrency=settings.concurrency,
            worker_concurrency=min(settings.worker_concurrency or settings.concurrency, settings.concurrency),
            limiter={"limit": settings.rate_limit, "period": 60} if settings.rate_limit else None,
            polling_interval_sec=_POLL_SECONDS,
            on_conflict="always_update",
        )
