"""Finding the best moments of a clip."""
