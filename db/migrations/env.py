"""Alembic's entry point. `db.store.migrate` supplies the connection and owns its transaction."""

from alembic import context

from db.schema import metadata

context.configure(context.config.attributes["connection"], target_metadata=metadata)
with context.begin_transaction():
    context.run_migrations()
