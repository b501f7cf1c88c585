"""Finding the cuts and transitions in a finished video."""
