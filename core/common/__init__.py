"""Errors, files, the cache, limits and array types, which every other package may use."""
