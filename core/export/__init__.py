"""Exporting an edit to video editors and to MoviePy."""
