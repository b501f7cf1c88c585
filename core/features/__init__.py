"""What the model sees of a clip."""
