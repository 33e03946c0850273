"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _with_fresh_ids(
        "agents",
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("keys", sa.JSON, nullable=False),
    )
    origin = "agent", "version", "simulation"
    _with_fresh_ids(
        "dialogs",
        sa.Column("dialog_id", sa.Text, nullable=False),
        sa.Column("agent", sa.Text),
        sa.Column("version", sa.Integer),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("simulation", sa.Text),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.Column("turns", sa.Integer, nullable=False),
        sa.Column("preview", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text),
        sa.Column("outcome", sa.Text),
        sa.Column("score", sa.Double),
        sa.Column("reviewed", sa.Boolean, nullable=False),
        sa.Column("interrupted", sa.Boolean, nullable=False),
        sa.Index(None, "created", "id", "interrupted", "source", "outcome", "reviewed", *origin),
        sa.Index(None, "reviewed", "agent", "verdict", "outcome"),
    )
    _with_fresh_ids(
        "reference_sets",
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("dialogs", sa.Integer, nullable=False),
        sa.Column("turns", sa.Integer, nullable=False),
        sa.Column("on_save", sa.JSON, nullable=False),
        sa.Column("updated", sa.DateTime, nullable=False),
    )
    op.create_table(
        "settings",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("values", sa.JSON, nullable=False),
        sa.Column("keys", sa.JSON, nullable=False),
    )
    _with_fresh_ids(
        "tokens",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("write", sa.Boolean, nullable=False),
        sa.Column("origin", sa.Text),
        sa.Column("revoked", sa.Boolean, nullable=False),
        sa.Column("expires", sa.DateTime),
        sa.Column("last_used", sa.DateTime),
        sa.Column("created", sa.DateTime, nullable=False),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("seen", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "reference_dialogs",
        sa.Column("id", sa.Integer, primary_key=True),
        _part_of("reference_sets", "reference_id", index=True),
        sa.Column("dialog_id", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("dialog", sa.JSON, nullable=False),
    )
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text, primary_key=True),
        _part_of("tokens", "token_id", index=True),
        sa.Column("expires", sa.DateTime, nullable=False),
    )
    _with_fresh_ids(
        "versions",
        _part_of("agents", "agent_id"),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("suite", sa.JSON, nullable=False),
        sa.Column("source", sa.Text),
        sa.Column("changed", sa.JSON, nullable=False),
        sa.Column("restored_from", sa.Integer),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.UniqueConstraint("agent_id", "number"),
    )
    _with_fresh_ids(
        "replays",
        _part_of("reference_sets", "reference_id", index=True),
        _part_of("versions", "version_id", index=True),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("on_save", sa.Boolean, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("dialogs", sa.Integer, nullable=False),
        sa.Column("finished", sa.Integer, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("headline", sa.JSON),
        sa.Column("accepted", sa.JSON, nullable=False),
        sa.Column("created", sa.DateTime, nullable=False),
        sa.Column("report", sa.JSON),
    )
    _with_fresh_ids(
        "runs",
        _part_of("versions", "version_id", index=True),
        sa.Column("tokens", sa.BigInteger, nullable=False),
    )
    _with_fresh_ids(
        "batches",
        _part_of("replays", "replay_id", index=True),
        sa.Column("dialogs", sa.JSON, nullable=False),
        sa.Column("result", sa.JSON),
    )
    _with_fresh_ids(
        "repeats",
        _part_of("runs", "run_id", index=True),
        _part_of("versions", "version_id"),
        sa.Column("simulation", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("min_pass_rate", sa.Double, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("progress", sa.JSON),
        sa.Column("outcome", sa.Text),
        _link_to("dialogs", "dialog_id"),
        sa.Column("score", sa.Double),
        sa.Column("reason", sa.Text),
        sa.UniqueConstraint("version_id", "simulation", "number"),
    )
    op.create_table(
        "transcripts",
        _part_of("dialogs", "id", primary_key=True),
        sa.Column("dialog", sa.JSON, nullable=False),
        sa.Column("result", sa.JSON),
        sa.Column("review", sa.JSON),
        _link_to("replays", "replay_id"),
    )
    _create_word_index()


def _with_fresh_ids(name: str, *parts: Any) -> None:
    op.create_table(name, sa.Column("id", sa.Integer, primary_key=True), *parts, sqlite_autoincrement=True)


def _part_of(table: str, name: str, **more: Any) -> sa.Column[int]:
    return sa.Column(
        name, sa.Integer, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **more
    )


def _link_to(table: str, name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id", ondelete="SET NULL"), index=True)


def _create_word_index() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute("CREATE TABLE dialog_words (rowid integer PRIMARY KEY, words tsvector NOT NULL)")
        op.execute("CREATE INDEX ix_dialog_words ON dialog_words USING gin (words)")
    else:
        # The `ascii` tokenizer leaves words as they are given.
        op.execute(
            "CREATE VIRTUAL TABLE dialog_words USING fts5(words, tokenize=ascii, detail=none, prefix='1 2')"
        )
