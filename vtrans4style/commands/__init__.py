"""One function for each command, whose docstring is its help. Each imports only what it needs."""
