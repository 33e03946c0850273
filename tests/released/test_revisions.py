import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa

from tests.released.test_released import kept
from turnproof.server.keys import Vault
from turnproof.server.store import references
from turnproof.server.store.database import Database, embedded_url
from turnproof.server.store.tables import ReplayRow

__all__ = ["kept"]


@pytest.mark.parametrize(("days", "accepted"), [(30, {2: [("en-too-late", 3)]}), (7, {})])
def test_an_upgrade_keeps_only_the_accepted_marks_and_revisions_that_hold(kept, days, accepted):
    data = kept / "sqlite" / "data"
    with closing(sqlite3.connect(data / "turnproof.db")) as old, old:
        old.execute(
            "UPDATE reference_dialogs SET dialog = replace(dialog, '30 business', ?)", [f"{days} business"]
        )
        old.execute("UPDATE replays SET created = (SELECT updated FROM reference_sets) WHERE id = 1")
    database = Database(embedded_url(data))
    database.migrate(Vault((data / "secret.key").read_text().strip()))
    with database.read() as session:
        assert references.accepted_turns(session, 1) == accepted
        assert session.scalars(sa.select(ReplayRow.revision).order_by(ReplayRow.id)).all() == [1, None]
    database.engine.dispose()
