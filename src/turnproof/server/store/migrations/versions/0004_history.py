"""Runs that were published from elsewhere, and what the agent spent in each repeat."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("repeats", sa.Column("spent", sa.JSON))
    op.create_table(
        "published_runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("agent_id", sa.Integer, sa.ForeignKey("agents.id", ondelete="CASCADE"), nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("release", sa.Text, nullable=False),
        sa.Column("series", sa.Text, nullable=False),
        sa.Column("label", sa.Text),
        sa.Column("commit", sa.Text),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.Column("figures", sa.JSON, nullable=False),
        sa.Column("report", sa.JSON, nullable=False),
        sa.Column("dialogs", sa.JSON, nullable=False),
        sa.UniqueConstraint("agent_id", "digest"),
        sqlite_autoincrement=True,
    )
