"""The store: its schema, its migrations and its queries. Queries take an open connection."""
