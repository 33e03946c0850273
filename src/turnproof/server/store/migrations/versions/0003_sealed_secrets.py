"""Secrets move out of suites and Settings into a column of encrypted values, and out of stored texts."""

import re
from typing import Any

import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.orm import Session

from turnproof.agents.secrets import Secrets
from turnproof.connection import Connection
from turnproof.server.concealing import Concealer, concealed_source
from turnproof.server.keys import address_of
from turnproof.server.store import search
from turnproof.server.store.columns import MessageText
from turnproof.suite import targets
from turnproof.wire.dialogs import dialog_from_json

revision = "0003"
down_revision = "0002"

_JSON = sa.JSON(none_as_null=True)
#: Wherever an answer, an error or an address may have been written.
_TEXTS: dict[str, dict[str, Any]] = {
    "repeats": {"reason": MessageText, "progress": _JSON},
    "dialogs": {"preview": sa.Text},
    "transcripts": {"dialog": _JSON, "result": _JSON, "review": _JSON},
    "reference_dialogs": {"dialog": _JSON},
    "replays": {"error": MessageText, "headline": _JSON, "report": _JSON},
    "batches": {"result": _JSON},
}
_QUOTES_AN_ERROR = re.compile(
    r"HTTP \d{3}\b[^:]{0,30}: |error in the answer: |The handler \S+://|^\S+://\S+: "
)
_ROWS_AT_ONCE = 20


def upgrade() -> None:
    for table in ("agents", "settings"):
        op.add_column(table, sa.Column("secrets", sa.JSON, nullable=False, server_default="{}"))
    session, attributes = Session(op.get_bind()), context.config.attributes
    found = Secrets({})
    sealed = [*_seal_agents(session, found), *_seal_settings(session, found)]
    if sealed:
        for name, columns in _TEXTS.items():
            _scrub(session, _table(name, **columns), found)
        attributes["erased"] = True


def _table(name: str, **columns: Any) -> sa.TableClause:
    return sa.table(name, sa.column("id"), *(sa.column(*column) for column in columns.items()))


def _update(session: Session, table: sa.TableClause, id_: int, **values: Any) -> None:
    session.execute(sa.update(table).where(table.c.id == id_).values(values))


def _seal_agents(session: Session, found: Secrets) -> list[str]:
    agents = _table("agents", keys=_JSON, secrets=_JSON)
    versions = _table("versions", agent_id=sa.Integer, suite=_JSON, source=sa.Text)
    sealed: list[str] = []
    for id_, keys, _ in session.execute(sa.select(agents)).all():
        concealer = Concealer(context.config.attributes["vault"])
        for version in session.execute(sa.select(versions).where(versions.c.agent_id == id_)).all():
            suite = _concealed(version.suite, keys, concealer, found)
            if suite != version.suite:
                source = version.source and concealed_source(version.source, version.suite, suite)
                _update(session, versions, version.id, suite=suite, source=source)
        _update(session, agents, id_, keys=keys, secrets=concealer.sealed)
        sealed += concealer.sealed
    return sealed


def _seal_settings(session: Session, found: Secrets) -> list[str]:
    settings = _table("settings", values=_JSON, keys=_JSON, secrets=_JSON)
    concealer = Concealer(context.config.attributes["vault"])
    for id_, values, keys, _ in session.execute(sa.select(settings)).all():
        values = _concealed(values, keys, concealer, found)
        _update(session, settings, id_, values=values, keys=keys, secrets=concealer.sealed)
    return list(concealer.sealed)


def _concealed(document: Any, keys: Any, concealer: Concealer, found: Secrets) -> Any:
    """Also ties the keys to their connections as these will be written."""
    for _, target in targets(document):
        found.learn(target)
    concealed = concealer.concealed(document)
    for role in keys.keys() & document.keys():
        if keys[role]["address"] == _address(document[role]):
            keys[role]["address"] = _address(concealed[role])
    return concealed


def _address(connection: Any) -> str:
    return address_of(Connection.model_construct(**{"endpoint": "", **connection}))


def _scrub(session: Session, table: sa.TableClause, found: Secrets) -> None:
    in_turn, last = sa.select(table).order_by(table.c.id).limit(_ROWS_AT_ONCE), 0
    while rows := session.execute(in_turn.where(table.c.id > last)).mappings().all():
        last = rows[-1]["id"]
        for row in map(dict, rows):
            if (clean := _scrubbed(row, found)) != row:
                _update(session, table, clean.pop("id"), **clean)
                if table.name == "transcripts":
                    search.remove(session, row["id"])
                    search.add(session, {row["id"]: search.words_of(dialog_from_json(clean["dialog"]))})


def _scrubbed(value: Any, found: Secrets, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(item, found, key) for key, item in value.items()}
    if isinstance(value, list):
        return [_scrubbed(item, found, name) for item in value]
    if not isinstance(value, str):
        return value
    is_error = name in ("error", "endpoint") or _QUOTES_AN_ERROR.search(value)
    return found.scrub_error(value) if is_error else found.scrub_unrelated(value)
