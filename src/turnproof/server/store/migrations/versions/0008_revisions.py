"""References get revisions and sampling jobs. An accepted answer is noted on the dialog that holds it."""

from collections import defaultdict
from contextlib import suppress

import sqlalchemy as sa
from alembic import op

from turnproof.errors import InputError
from turnproof.replay.pairs import accepted_texts
from turnproof.wire.dialogs import dialog_from_json

revision = "0008"
down_revision = "0007"

_JSON = sa.JSON(none_as_null=True)


def _part_of(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")


def upgrade() -> None:
    _add_revisions()
    _move_accepted()
    op.create_table(
        "samplings",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("reference_id", sa.Integer, _part_of("reference_sets"), nullable=False, unique=True),
        sa.Column("version_id", sa.Integer, _part_of("versions"), nullable=False, index=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("dialogs", sa.Integer, nullable=False),
        sa.Column("finished", sa.Integer, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("notes", sa.JSON, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("author", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "sampling_batches",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("sampling_id", sa.Integer, _part_of("samplings"), nullable=False, index=True),
        sa.Column("dialogs", sa.JSON, nullable=False),
        sa.Column("result", sa.JSON),
        sqlite_autoincrement=True,
    )


def _add_revisions() -> None:
    """What a reference holds now is its first revision."""
    op.create_table(
        "revisions",
        sa.Column("reference_id", sa.Integer, _part_of("reference_sets"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("author", sa.Text),
        sa.Column("created", sa.DateTime, nullable=False),
    )
    op.add_column("reference_sets", sa.Column("revision", sa.Integer, nullable=False, server_default="1"))
    op.add_column("reference_dialogs", sa.Column("added", sa.Integer, nullable=False, server_default="1"))
    op.add_column("reference_dialogs", sa.Column("removed", sa.Integer))
    op.add_column("reference_dialogs", sa.Column("place", sa.Integer, nullable=False, server_default="0"))
    op.add_column("replays", sa.Column("revision", sa.Integer))
    op.execute("UPDATE reference_dialogs SET place = id")
    op.execute(
        "INSERT INTO revisions (reference_id, number, action, details, created) "
        "SELECT id, 1, 'add', '{}', updated FROM reference_sets"
    )
    op.execute(
        "UPDATE replays SET revision = 1 WHERE state = 'running' "
        "OR created >= (SELECT updated FROM reference_sets WHERE id = reference_id)"
    )


def _move_accepted() -> None:
    """Answers that were replaced since are left behind."""
    op.add_column("reference_dialogs", sa.Column("accepted", sa.JSON))
    where = sa.text("accepted IS NOT NULL")
    op.create_index(
        "ix_reference_dialogs_accepted",
        "reference_dialogs",
        ["reference_id", "removed"],
        sqlite_where=where,
        postgresql_where=where,
    )
    connection = op.get_bind()
    replays, dialogs = (
        sa.table(name, *map(sa.column, plain), *(sa.column(each, _JSON) for each in json))
        for name, plain, json in (
            ("replays", ("id", "reference_id"), ("accepted", "report")),
            ("reference_dialogs", ("id", "reference_id", "dialog_id"), ("accepted", "dialog")),
        )
    )
    standing = defaultdict(list)
    listed = sa.select(replays.c.id, replays.c.reference_id, replays.c.accepted).order_by(replays.c.id)
    for replay, reference, accepted in connection.execute(listed).all():
        if not accepted:
            continue
        report = connection.execute(sa.select(replays.c.report).where(replays.c.id == replay)).scalar_one()
        said = {
            (d["dialog_id"], turn["turn"]): turn["actual"] for d in report["dialogs"] for turn in d["turns"]
        }
        wanted = {(name, number): said[name, number] for name, number in accepted}
        own = dialogs.c.reference_id == reference, dialogs.c.dialog_id.in_({name for name, _ in wanted})
        for row in connection.execute(sa.select(dialogs).where(*own)).all():
            with suppress(InputError):  # a dialog that today's reader refuses must not stop the upgrade
                for turn in dialog_from_json(row.dialog).turns:
                    if wanted.get((row.dialog_id, turn.number)) in (turn.answer, *accepted_texts(turn)):
                        standing[row.id].append([replay, turn.number])
    for id_, pairs in standing.items():
        connection.execute(sa.update(dialogs).where(dialogs.c.id == id_).values(accepted=pairs))
    op.drop_column("replays", "accepted")
