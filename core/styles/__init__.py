"""Styles that are learned from reference videos, and how a style is found by name."""
