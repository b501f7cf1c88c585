"""Giving a finished video new transitions."""
