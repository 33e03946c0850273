"""Alembic's entry point. `Database.migrate` supplies the connection and owns the transaction."""

from alembic import context

from turnproof.server.store.tables import Base

# Keys and indexes get their names from the convention in this metadata.
context.configure(connection=context.config.attributes["connection"], target_metadata=Base.metadata)
context.run_migrations()
