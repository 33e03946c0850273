"""Has 0.1.0, which stored them in the clear, fill both databases with secrets. Run it as write.py is run."""

import json
import shutil
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.released.write import HERE, without_owner
from tests.support import planted
from tests.support.app import running_server
from tests.support.postgres import running_postgres

ARCHIVE = HERE / "secrets" / "0.1.0.tar.xz"
#: Never resolved: it is reached through a proxy of the test's own.
ORIGIN = "http://shop.invalid"
KEY = planted.secret("stored")


def suite():
    """The option `proxy` stays only on the model that is never asked."""
    suite = planted.suite(ORIGIN)
    for role in ("agent", "simulator", "arbiter"):
        del suite[role]["options"]["proxy"]
    return suite


def through(service):
    return {"http_proxy": service.origin, "no_proxy": ""}


def write_database(folder, scratch, *arguments):
    with planted.Indiscreet() as service, running_server(scratch, *arguments, env=through(service)) as app:
        planted.use_everything(app, "shop", suite())
        keyed = {"endpoint": f"{ORIGIN}/v1", "headers": {"Cookie": planted.secret("old")}, "api_key": KEY}
        app.call("PUT", "agents/keyed", {"agent": keyed})
        app.call("PUT", "agents/keyed", {"agent": keyed | {"headers": {"Cookie": planted.secret("new")}}})
        app.call("PUT", "settings", {"retries": 0, "arbiter": keyed})
        (folder / "data").mkdir(parents=True)
        (folder / "shown.json").write_text(json.dumps(sorted(planted.leaks(planted.all_answers(app)))))
    shutil.copy(app.data / "secret.key", folder / "data")
    return app.data


def main():
    with tempfile.TemporaryDirectory() as temporary, running_postgres() as postgres:
        scratch, folder = Path(temporary), Path(temporary, "kept")
        data = write_database(folder / "sqlite", scratch / "sqlite")
        with closing(sqlite3.connect(data / "turnproof.db")) as database:
            database.execute("VACUUM INTO ?", [str(folder / "sqlite/data/turnproof.db")])
        url = postgres.new_database()
        write_database(folder / "postgres", scratch / "postgres", "--database", url)
        postgres.client("pg_dump", url, "--no-owner", "--file", folder / "postgres/dump.sql")
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            archive.add(folder, ".", filter=without_owner)


if __name__ == "__main__":
    main()
