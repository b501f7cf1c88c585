"""Everything that the apps and the command line share. `pyproject.toml` gives the layers."""
