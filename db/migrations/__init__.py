"""Alembic's scripts. One that has been released is never changed."""
