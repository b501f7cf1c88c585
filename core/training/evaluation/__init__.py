"""Measuring a model on the test split of a corpus."""
