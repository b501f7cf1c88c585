"""Finding the best moment of a clip."""
