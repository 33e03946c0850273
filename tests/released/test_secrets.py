"""The secrets that 0.1.0 stored in the clear are sealed at the upgrade, and its agents keep working."""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest

from tests.released.write_secrets import ARCHIVE, KEY, suite, through
from tests.support import planted
from tests.support.app import running_server
from tests.support.postgres import running_postgres


@pytest.fixture
def kept(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    return tmp_path


def check_server(folder, database=None):
    assert planted.leaks(json.dumps(suite())) <= set(json.loads((folder / "shown.json").read_bytes()))
    arguments = ("--database", database) if database else ()
    with planted.Indiscreet() as service, running_server(folder, *arguments, env=through(service)) as app:
        app.database = database
        shown = planted.all_answers(app)
        assert all(told in shown for told in ("Broken ***", "Refused ***", "You said ***", "# Магазин"))
        assert planted.leaks(shown, app.log, planted.stored_bytes(app)) == set()
        assert (app.get("dialogs", q="pl4nted")["total"], app.get("dialogs", q="tells")["total"]) == (0, 5)

        def brought(method, path, body=None):
            service.seen.clear()
            app.call(method, path, body)
            app.settled("shop")
            return set().union(*map(planted.received, service.seen))

        used = planted.leaks(json.dumps([suite()["agent"], suite()["simulations"]]))
        used.remove(planted.secret("tool", "user"))
        assert brought("POST", "agents/shop/run") == used
        assert brought("POST", "agents/shop/versions/1/restore") == used
        assert brought("POST", "agents/keyed/chat", {"message": "Hi"}) == {KEY, planted.secret("new")}
        probe = {"role": "arbiter", "connection": app.get("settings")["arbiter"]}
        assert brought("POST", "connection-test", probe) == {KEY, planted.secret("old")}
        app.call("POST", "agents/keyed/versions/1/restore")
        assert planted.secret("old") in brought("POST", "agents/keyed/chat", {"message": "Hi"})
        assert "Traceback" not in app.log


def test_a_sqlite_database(kept):
    check_server(kept / "sqlite")


@pytest.mark.postgres
def test_a_postgres_database(kept):
    with running_postgres() as postgres:
        url = postgres.new_database()
        postgres.client("psql", url, "--quiet", "--set=ON_ERROR_STOP=1", "--file", kept / "postgres/dump.sql")
        check_server(kept / "postgres", url)


def test_a_password_that_is_a_word_changes_no_reference(kept):
    def changed(table, column, old, new):
        return database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", [old, new])

    with closing(sqlite3.connect(kept / "sqlite/data/turnproof.db")) as database, database:
        changed("versions", "suite", planted.secret("old"), "password")
        changed("reference_dialogs", "dialog", "said: hello", "said: reset your password")
    with running_server(kept / "sqlite") as app:
        assert "said: reset your password" in app.api.get("/api/references/1/export").text
        assert "password" not in app.api.get("/api/agents/keyed/export?version=1").text


def test_nothing_is_upgraded_with_the_wrong_secret(kept):
    (kept / "sqlite/data/secret.key").unlink()
    with pytest.raises(AssertionError, match="--forget-keys"), running_server(kept / "sqlite"):
        pass
    with closing(sqlite3.connect(kept / "sqlite/data/turnproof.db")) as database:
        assert database.execute("SELECT version_num FROM alembic_version").fetchall() == [("0001",)]
