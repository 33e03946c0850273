"""Dialogs get their tags in a table, a digest against a second upload, and a mark for a time with no zone."""

from contextlib import suppress
from typing import Any

import sqlalchemy as sa
from alembic import op

from turnproof.errors import InputError
from turnproof.logs.times import Clock
from turnproof.server.store.dialogs import tags_of
from turnproof.server.store.recordings import began, digest_of
from turnproof.wire.dialogs import dialog_from_json

revision = "0006"
down_revision = "0005"

_FILTERS = ("created", "id", "interrupted", "source", "outcome", "reviewed", "agent", "version", "simulation")
_DIALOGS = sa.table(
    "dialogs", *map(sa.column, ("id", "source", "digest", "zoneless")), sa.column("created", sa.DateTime)
)
_TRANSCRIPTS = sa.table("transcripts", sa.column("id"), sa.column("dialog", sa.JSON))
_ROWS_AT_ONCE = 500


def upgrade() -> None:
    op.add_column("dialogs", sa.Column("zoneless", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("dialogs", sa.Column("digest", sa.Text))
    tags = op.create_table(
        "dialog_tags",
        sa.Column("dialog_id", sa.Integer, sa.ForeignKey("dialogs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("tag", sa.Text, primary_key=True, index=True),
    )
    op.drop_index("ix_dialogs_created", "dialogs")
    _fill(op.get_bind(), tags)
    op.create_index("ix_dialogs_created", "dialogs", [*_FILTERS, "zoneless"])
    op.create_index("ix_dialogs_digest", "dialogs", ["digest"])


def _fill(connection: sa.Connection, tags: sa.Table) -> None:
    stored = sa.select(_DIALOGS.c.id, _DIALOGS.c.source, _DIALOGS.c.created, _TRANSCRIPTS.c.dialog)
    stored = stored.join(_TRANSCRIPTS, _TRANSCRIPTS.c.id == _DIALOGS.c.id).order_by(_DIALOGS.c.id)
    last = 0
    while rows := connection.execute(stored.where(_DIALOGS.c.id > last).limit(_ROWS_AT_ONCE)).all():
        last = rows[-1].id
        tagged: list[dict[str, Any]] = []
        recorded = []
        for id_, source, created, record in rows:
            with suppress(InputError):  # a dialog that today's reader refuses must not stop the upgrade
                dialog = dialog_from_json(record)
                tagged += [{"dialog_id": id_, "tag": tag} for tag in tags_of(dialog)]
                if source in ("import", "api"):
                    # `created` has no zone here, so only a time without one can equal it.
                    zoneless = any(began(dialog, Clock(day_first=way)) == created for way in (True, False))
                    recorded.append({"row": id_, "digest": digest_of(dialog), "zoneless": zoneless})
        if tagged:
            connection.execute(sa.insert(tags), tagged)
        if recorded:
            connection.execute(sa.update(_DIALOGS).where(_DIALOGS.c.id == sa.bindparam("row")), recorded)
