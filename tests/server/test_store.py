from datetime import datetime

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

from tests.support.app import exchange
from turnproof.errors import InputError, ServiceError
from turnproof.server.keys import Vault
from turnproof.server.store import dialogs
from turnproof.server.store.database import Database, embedded_url
from turnproof.server.store.tables import Base, DialogRow

VAULT = Vault("a secret")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def empty_database(request, tmp_path):
    is_sqlite = request.param == "sqlite"
    database = Database(
        embedded_url(tmp_path) if is_sqlite else request.getfixturevalue("postgres").new_database()
    )
    yield database
    database.engine.dispose()


@pytest.fixture
def database(empty_database):
    empty_database.migrate(VAULT)
    return empty_database


def test_the_migrations_give_the_schema_of_the_tables(database):
    database.migrate(VAULT)
    # The word index differs between the databases, so no table class describes it.
    options = {"include_name": lambda name, kind, _: kind != "table" or not name.startswith("dialog_words")}
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), Base.metadata) == []


def test_a_database_of_a_newer_release_is_left_alone(database):
    with database.write() as session:
        session.execute(sa.text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(InputError, match="newer Turnproof"), database.opening():
        database.migrate(VAULT)


def test_a_database_that_cannot_be_opened_is_explained_without_its_password(tmp_path):
    with pytest.raises(InputError, match="postgresql://"):
        Database("shop.db")
    database = Database(f"postgresql://user:hunter2@/shop?host={tmp_path}&password=hunter2")
    with pytest.raises(ServiceError, match="Cannot open") as failure, database.opening():
        database.migrate(VAULT)
    assert "hunter2" not in str(failure.value)


def test_dialogs_from_before_the_upgrade_get_their_tags_and_local_times(empty_database):
    config = Config()
    config.set_main_option("script_location", "turnproof.server.store:migrations")
    created = datetime(2024, 2, 1, 23, 30)
    records = [
        exchange("a", "b", timestamp="01/02/2024 23:30") | {"tags": ["vip"]},
        exchange("a", "b", timestamp="2024-02-01T23:30Z"),
        {"dialog_id": "unreadable", "messages": 5},
    ]
    with empty_database.write() as session:
        config.attributes.update(connection=session.connection(), vault=VAULT)
        command.upgrade(config, "0004")
        listed, transcripts = (
            sa.Table(name, sa.MetaData(), autoload_with=session.connection())
            for name in ("dialogs", "transcripts")
        )
        flags = {"reviewed": False, "interrupted": False}
        for id_, record in enumerate(records, 1):
            about = {"dialog_id": "d", "source": "import", "created": created, "turns": 1, "preview": ""}
            session.execute(sa.insert(listed).values(id=id_, **about, **flags))
            session.execute(sa.insert(transcripts).values(id=id_, dialog=record))
    empty_database.migrate(VAULT)
    with empty_database.read() as session:
        assert [session.get(DialogRow, id_).local_time for id_ in (1, 2, 3)] == [
            created.isoformat(),
            None,
            None,
        ]
        assert dialogs.tags(session, [1, 2, 3]) == {1: ["vip"]}
