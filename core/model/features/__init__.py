"""Extracting the features that a model reads from a clip."""
