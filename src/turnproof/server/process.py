"""Starting and stopping a server or a worker."""

import gc
import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from platformdirs import user_data_path

from turnproof.errors import InputError
from turnproof.messages import say
from turnproof.options.serving import Access
from turnproof.server.jobs.child import in_child
from turnproof.server.jobs.queue import Queue
from turnproof.server.jobs.worker import enlist, wake, working
from turnproof.server.keys import open_vault
from turnproof.server.network import AddressRule
from turnproof.server.permissions import Permissions
from turnproof.server.site import Site
from turnproof.server.store import sealed, settings, tokens
from turnproof.server.store.database import Database, embedded_url

TOKEN_VARIABLE = "TURNPROOF_TOKEN"
_GRACE_SECONDS = 3


@dataclass(frozen=True)
class Options:
    data: Path | None
    database: str | None
    access: Access


def serve(
    options: Options, host: str, port: int, *, demo: bool, concurrency: int | None, forget_keys: bool
) -> None:
    import uvicorn

    from turnproof.server.app import create_app

    with _listen(host, port) as listener, _stoppable(), ExitStack() as running:
        site = _open(options, forget_keys=forget_keys)
        with site.database.write() as session:
            if first_token := os.environ.get(TOKEN_VARIABLE, "").strip():
                tokens.adopt(session, first_token)
            link_token = tokens.renew_link(session)
        _apply_settings(site, concurrency)
        jobs = partial(_run_jobs, options, enlist(site.database))
        site.queue.wake = running.enter_context(in_child(jobs))
        if demo:
            from turnproof.server.demo import fill

            fill(site)
        config = uvicorn.Config(
            create_app(site, [host, *options.access.allow_host]),
            log_level="warning",
            server_header=False,
            ws="none",
            # uvloop's sockets would pass by the rule on addresses.
            loop="asyncio",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        say(
            "Turnproof is running. Sign in with this link:\n{address}/#/signin?token={token}",
            _address(listener),
            link_token,
        )
        # A full collection would walk all that has been imported, and stall every request while it does.
        gc.freeze()
        uvicorn.Server(config).run(sockets=[listener])


def work(options: Options) -> None:
    if not (options.database or "").startswith("postgres"):
        raise InputError("A worker needs the server's PostgreSQL: --database postgresql://USER@HOST/NAME.")
    site = _open(options)
    _apply_settings(site)
    with _stoppable(), working(site, enlist(site.database)):
        say("The worker is running.")
        threading.Event().wait()


def _run_jobs(options: Options, name: str, wake_ups: Iterator[bytes]) -> None:
    with _stoppable(), working(_open(options), name):
        for each in wake_ups:
            wake(each)


def _open(options: Options, *, forget_keys: bool = False) -> Site:
    access = options.access
    addresses = AddressRule.of(access.refuse_address, access.allow_address)
    addresses.enforce()
    permissions = Permissions(access.allow_env, access.allow_python, access.allow_file, addresses)
    data = options.data or user_data_path("turnproof")
    try:
        database = Database(options.database or embedded_url(data))
        with database.opening():
            with database.read() as session:
                vault = open_vault(data, () if forget_keys else sealed.every(session))
            database.migrate(vault)
            if forget_keys:
                with database.write() as session:
                    sealed.keep_only(session, vault.can_read)
            return Site(database, Queue(database), vault, permissions)
    except OSError as error:
        raise InputError(
            "Cannot use the data folder {folder}: {error}. Name another with --data DIR.",
            data,
            error.strerror,
        ) from None


@contextmanager
def _stoppable() -> Iterator[None]:
    """Sets up the log and the signals."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("turnproof.server").addHandler(handler)
    # Stopping in good order hands this process's jobs over at once.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def _apply_settings(site: Site, concurrency: int | None = None) -> None:
    with site.database.write() as session:
        current, keys = settings.load(session)
        if concurrency:
            current = current.model_copy(update={"concurrency": concurrency})
            settings.save(session, current, keys, settings.secrets(session))
    site.queue.apply(current)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(
            "Cannot listen on {host}, port {port}: {error}. Try another --port.", host, port, error.strerror
        ) from None
    # asyncio sets this only on sockets that it made. Without it, each answer waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
