"""The database: its schema, migrations and queries. Queries take an open connection."""
