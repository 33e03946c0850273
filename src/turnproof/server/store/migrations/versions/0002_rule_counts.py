"""How each repeat's answers met each rule."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    repeat = sa.ForeignKey("repeats.id", ondelete="CASCADE")
    op.create_table(
        "rule_counts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("repeat_id", sa.Integer, repeat, nullable=False, index=True),
        sa.Column("rule", sa.Integer, nullable=False),
        sa.Column("min_pass_rate", sa.Double, nullable=False),
        sa.Column("passed", sa.Integer, nullable=False),
        sa.Column("failed", sa.Integer, nullable=False),
        sa.Column("answers", sa.Integer, nullable=False),
    )
