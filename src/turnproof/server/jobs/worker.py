"""Running jobs in this process, and taking over those of workers that have died."""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from dbos import DBOS, DBOSConfig
from dbos import error as dbos_errors

from turnproof.server.jobs.failures import Superseded
from turnproof.server.jobs.queue import APPLICATION, QUEUE, SERIALIZER, Kind
from turnproof.server.jobs.replays import BatchPlayer
from turnproof.server.jobs.sampling import Sampler
from turnproof.server.jobs.simulations import RepeatPlayer
from turnproof.server.site import Site
from turnproof.server.store import workers
from turnproof.server.store.database import OUTAGES, Database
from turnproof.server.store.tables import now

# DBOS resumes only workflows of the same version, by default a hash of the source. Each of ours is one
# step that takes a row's id, which any release can finish, so the version never changes.
_WORKFLOW_VERSION = "1"
_HEARTBEAT_SECONDS = 1.5
#: The rate limit counts the workflows of the last minute. Their results are in our own tables.
_KEPT_FINISHED = timedelta(minutes=10)
_PRUNED_AT_ONCE = 500

_log = logging.getLogger("turnproof.server")


def enlist(database: Database) -> str:
    """The name of a new worker, which counts as alive from now on."""
    # DBOS resumes a process's own workflows at its start, so under a fixed name a restart loses no time.
    name = "embedded" if database.embedded else f"{socket.gethostname()}-{os.urandom(4).hex()}"
    with database.write() as session:
        workers.report(session, name)
    return name


@contextmanager
def working(site: Site, name: str) -> Iterator[None]:
    database = site.database
    DBOS(
        config=DBOSConfig(
            name=APPLICATION,
            system_database_url=database.url,
            system_database_engine=database.engine,
            application_version=_WORKFLOW_VERSION,
            executor_id=name,
            serializer=SERIALIZER,
            use_listen_notify=False,
            log_level="ERROR",
        )
    )
    DBOS.logger.addFilter(_is_news)
    _register("repeat", RepeatPlayer(site).play)
    _register("batch", BatchPlayer(site).play)
    _register("sampling", Sampler(site).play)
    with database.write() as session:
        workers.report(session, name)
    DBOS.launch()
    stopping = threading.Event()
    watch = threading.Thread(target=_keep_watch, args=(site, name, stopping), daemon=True)
    watch.start()
    try:
        yield
    finally:
        stopping.set()
        watch.join(_HEARTBEAT_SECONDS)
        DBOS.destroy(destroy_registry=True)
        with suppress(*OUTAGES), database.write() as session:
            workers.leave(session, name)


def _is_news(record: logging.LogRecord) -> bool:
    """DBOS logs each cancelled workflow as an error."""
    return not (
        record.exc_info and isinstance(record.exc_info[1], dbos_errors.DBOSAwaitedWorkflowCancelledError)
    )


def _register(kind: Kind, job: Callable[[int], Awaitable[None]]) -> None:
    @DBOS.step(
        name=f"play {kind}",
        preemptible=True,
        retries_allowed=True,
        should_retry=lambda error: isinstance(error, OUTAGES),
        max_attempts=1000,
        max_interval_seconds=30,
    )
    async def step(id_: int) -> None:
        with suppress(Superseded):
            await job(id_)

    @DBOS.workflow(name=kind, max_recovery_attempts=None)
    async def workflow(id_: int) -> None:
        if task := asyncio.current_task():
            # Not from here: the place is free only once DBOS has recorded the workflow's end.
            task.add_done_callback(wake)
        await step(id_)


def wake(_: object) -> None:
    """Look at the queue now, and not at the next poll."""
    with suppress(dbos_errors.DBOSException):  # the process is stopping
        DBOS.wake_queue(QUEUE)


def _keep_watch(site: Site, name: str, stopping: threading.Event) -> None:
    while not stopping.wait(_HEARTBEAT_SECONDS):
        try:
            with site.database.write() as session:
                workers.report(session, name)
            # In this order: a worker reports before it takes work, so one that is busy and silent is dead.
            busy = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
            with site.database.read() as session:
                dead = {job.executor_id for job in busy if job.executor_id} - workers.alive(session)
            if dead:
                _log.warning("Taking over the jobs of %s", ", ".join(dead))
                DBOS.recover_workflows(list(dead))
            _prune()
        except Exception as error:
            _log.warning("Could not report to the database: %s", error)


def _prune() -> None:
    if finished := DBOS.list_workflows(
        status=["SUCCESS", "ERROR", "CANCELLED"],
        completed_before=(now() - _KEPT_FINISHED).isoformat(),
        limit=_PRUNED_AT_ONCE,
        load_input=False,
        load_output=False,
    ):
        DBOS.delete_workflows([job.workflow_id for job in finished])
