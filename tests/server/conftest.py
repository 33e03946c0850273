import asyncio
import threading
import uuid

import pytest

from tests.support.app import running_server
from tests.support.llm_server import LLMServer, echo
from tests.support.postgres import running_postgres

DATABASES = ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]
ENVIRONMENT = {
    "SHARED_KEY": "shared-key-value",
    "PRIVATE_KEY": "private-key-value",
    "OPENAI_API_KEY": "vendor-key-value",
}


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def sqlite_app(tmp_path_factory):
    allowed = "--allow-env", "SHARED_KEY", "--allow-host", "team.test"
    with running_server(tmp_path_factory.mktemp("server"), *allowed, env=ENVIRONMENT) as app:
        yield app


@pytest.fixture(scope="session")
def postgres_app(tmp_path_factory, postgres):
    database = postgres.new_database()
    with running_server(tmp_path_factory.mktemp("server"), "--database", database) as app:
        app.database = database
        yield app


def _with_default_settings(app):
    logged = len(app.log)
    yield app
    app.call("PUT", "settings", {})
    assert "Traceback" not in app.log[logged:]


@pytest.fixture(params=DATABASES)
def app(request):
    """A server that tests share, on each database in turn."""
    yield from _with_default_settings(request.getfixturevalue(f"{request.param}_app"))


@pytest.fixture
def one_app(sqlite_app):
    """For what does not depend on the database."""
    yield from _with_default_settings(sqlite_app)


@pytest.fixture
def name():
    """An agent's name that no other test uses."""
    return f"агент {uuid.uuid4().hex[:8]}"


@pytest.fixture
def llm():
    with LLMServer() as server:
        yield server


class Gate:
    """A handler that holds its answers until the gate opens, if `holds` picks the request."""

    def __init__(self):
        self.holds = lambda body: True
        self.opened = threading.Event()
        self.waiting = []

    async def __call__(self, body):
        if self.holds(body) and not self.opened.is_set():
            self.waiting.append(body)
            while not self.opened.is_set():  # noqa: ASYNC110 - it is set from another thread
                await asyncio.sleep(0.02)
        return echo(body)


@pytest.fixture
def gate(llm):
    llm.handler = gate = Gate()
    yield gate
    gate.opened.set()
