"""Handing an edit to other tools."""
