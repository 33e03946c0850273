import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from turnproof.errors import InputError, ServiceError
from turnproof.server.keys import Vault
from turnproof.server.store.database import Database, embedded_url
from turnproof.server.store.tables import Base

VAULT = Vault("a secret")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def database(request, tmp_path):
    is_sqlite = request.param == "sqlite"
    database = Database(
        embedded_url(tmp_path) if is_sqlite else request.getfixturevalue("postgres").new_database()
    )
    database.migrate(VAULT)
    yield database
    database.engine.dispose()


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
