"""Opening the database, bringing its schema up to date, and transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.orm import Session

from turnproof.errors import InputError, ServiceError
from turnproof.server.keys import Vault
from turnproof.server.store.columns import from_stored, to_stored
from turnproof.server.store.tables import Base

#: The database is away, busy or full. A job that meets one of these can record nothing, and is tried again.
OUTAGES = (sa.exc.OperationalError, sa.exc.InterfaceError, sa.exc.TimeoutError)


class Database:
    def __init__(self, url: str) -> None:
        self.engine = _engine(url)
        self.url = self.engine.url.render_as_string(hide_password=False)
        self.embedded = self.engine.dialect.name == "sqlite"

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Every query in the block sees the same moment."""
        with Session(self.engine) as session:
            if self.embedded:
                session.execute(sa.text("BEGIN"))
            else:
                session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Commits at the end. SQLite has one writer at a time; on PostgreSQL, lock what you change."""
        with Session(self.engine, expire_on_commit=False) as session, session.begin():
            if self.embedded:
                session.execute(sa.text("BEGIN IMMEDIATE"))
            yield session

    @contextmanager
    def opening(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DatabaseError as error:
            raise ServiceError(
                "Cannot open the database {url}: {error}", self.engine.url.set(query={}), error.orig
            ) from error
        except CommandError as error:
            raise InputError("A newer Turnproof has upgraded this database ({error}).", error) from error

    def migrate(self, vault: Vault) -> None:
        config = Config()
        config.set_main_option("script_location", "turnproof.server.store:migrations")
        with self.write() as session:
            lock(session, "migrations")
            config.attributes.update(connection=session.connection(), vault=vault)
            command.upgrade(config, "head")
        if config.attributes.get("erased"):
            self._rewrite()

    def _rewrite(self) -> None:
        """Both databases keep the bytes of a changed row until its table is written anew."""
        of_sqlite = (
            "INSERT INTO dialog_words (dialog_words) VALUES ('optimize')",
            "VACUUM",
            "PRAGMA wal_checkpoint(TRUNCATE)",
        )
        of_postgres = [f"VACUUM FULL {table}" for table in (*Base.metadata.tables, "dialog_words")]
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            for statement in of_sqlite if self.embedded else of_postgres:
                connection.exec_driver_sql(statement)
            # The pool would hand it on without the isolation that it was opened with.
            connection.invalidate()


def is_postgres(session: Session) -> bool:
    return session.get_bind().dialect.name == "postgresql"


def lock(session: Session, subject: str) -> None:
    """Make other writers about `subject` wait for this transaction, even where no row exists yet."""
    if is_postgres(session):
        session.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtextextended(subject, 0))))


def embedded_url(data: Path) -> str:
    """The file is made here, since SQLite would let every user of the machine read it."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = data / "turnproof.db"
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    return sa.URL.create("sqlite", database=str(path)).render_as_string()


def _engine(url: str) -> sa.Engine:
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        address = sa.URL.create("unknown")
    shared: dict[str, Any] = {
        "json_serializer": to_stored,
        "json_deserializer": from_stored,
        # Errors end up in logs, and parameters are people's dialogs.
        "hide_parameters": True,
    }
    if address.get_backend_name() in ("postgres", "postgresql"):
        address = address.set(drivername="postgresql+psycopg")
        engine = sa.create_engine(address, pool_size=10, max_overflow=5, pool_pre_ping=True, **shared)
        sa.event.listen(engine, "connect", _prepare_postgres)
    elif address.get_backend_name() == "sqlite" and address.database not in (None, "", ":memory:"):
        engine = sa.create_engine(address, pool_size=20, max_overflow=-1, **shared)
        sa.event.listen(engine, "connect", _prepare_sqlite)
    else:
        raise InputError("--database must look like postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _: object) -> None:
    # DBOS shares this engine, and counts on its writes taking the lock at once.
    connection.isolation_level = "IMMEDIATE"
    for pragma in ("busy_timeout=60000", "journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _prepare_postgres(connection: Any, _: object) -> None:
    # A frozen worker must not hold its locks for ever.
    connection.execute("SET idle_in_transaction_session_timeout = '60s'")
    # The best plan for a search depends on how common its words are, so plans are not kept.
    connection.execute("SET plan_cache_mode = force_custom_plan")
    # Room for every hit of a search; compiling such short queries costs more than it saves.
    connection.execute("SET work_mem = '32MB'; SET jit = off")
    connection.commit()
