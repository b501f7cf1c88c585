"""The torch modules, one file for each component of the papers."""
