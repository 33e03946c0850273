"""Tokens that could write become administrators', and all endpoints that they saved are set up."""

from contextlib import suppress

import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.orm import Session

from turnproof.errors import InputError
from turnproof.server.concealing import Concealer
from turnproof.server.endpoints import endpoints_in, set_up

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("admin", sa.Boolean, nullable=False, server_default="0"))
    op.execute("UPDATE tokens SET admin = write")
    op.create_table(
        "endpoints",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("protocol", sa.Text),
        sa.Column("settings", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    session, vault = Session(op.get_bind()), context.config.attributes["vault"]
    documents = sa.text(
        "SELECT suite, secrets FROM versions JOIN agents ON agents.id = agent_id "
        'UNION ALL SELECT "values", secrets FROM settings'
    )
    for document, secrets in session.execute(documents.columns(suite=sa.JSON, secrets=sa.JSON)).all():
        # Under --forget-keys a secret may be unreadable. It has to be saved again then.
        with suppress(InputError):
            set_up(session, endpoints_in(Concealer(vault, secrets).revealed(document), vault))
    session.flush()
