"""Which repeats a person overruled, the repeats of earlier runs, and what a chat needs to go on."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("repeats", sa.Column("overruled", sa.Boolean, nullable=False, server_default=sa.false()))
    # The machine's score and reason stay with the dialog.
    op.execute(
        "UPDATE repeats SET overruled = true, score = NULL, reason = NULL"
        " WHERE dialog_id IN (SELECT id FROM dialogs WHERE reviewed AND outcome <> verdict)"
    )
    op.create_table(
        "earlier_repeats",
        sa.Column("id", sa.Integer, primary_key=True),
        _version(),
        sa.Column("simulation", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("overruled", sa.Boolean, nullable=False),
        sa.Column("dialog_id", sa.Integer, sa.ForeignKey("dialogs.id", ondelete="SET NULL"), index=True),
    )
    op.create_table(
        "chats",
        sa.Column("id", sa.Integer, sa.ForeignKey("dialogs.id", ondelete="CASCADE"), primary_key=True),
        _version(),
        sa.Column("asked", sa.Integer, nullable=False),
        sa.Column("memory", sa.JSON, nullable=False),
    )


def _version() -> sa.Column[int]:
    link = sa.ForeignKey("versions.id", ondelete="CASCADE")
    return sa.Column("version_id", sa.Integer, link, nullable=False, index=True)
