"""All that the database holds encrypted."""

from collections.abc import Callable

import sqlalchemy as sa
from sqlalchemy.orm import Session

from turnproof.server.store.tables import AgentRow, SettingsRow

_ROWS = (AgentRow, SettingsRow)


def every(session: Session) -> list[str]:
    """Read before the migrations, which need the secret, and so from whichever columns there are."""
    schema, found = sa.inspect(session.connection()), []
    for row in _ROWS:
        if schema.has_table(row.__tablename__):
            found += [key["key"] for keys in session.scalars(sa.select(row.keys)) for key in keys.values()]
            if any(column["name"] == "secrets" for column in schema.get_columns(row.__tablename__)):
                found += [
                    value for held in session.scalars(sa.select(row.secrets)) for value in held.values()
                ]
    return found


def keep_only(session: Session, wanted: Callable[[str], bool]) -> None:
    for row in [*session.scalars(sa.select(AgentRow)), *session.scalars(sa.select(SettingsRow))]:
        row.keys = {role: key for role, key in row.keys.items() if wanted(key["key"])}
        row.secrets = {name: value for name, value in row.secrets.items() if wanted(value)}
