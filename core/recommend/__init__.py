"""Recommending a plan for clips in a style."""
