"""One reader for videos and photos."""
