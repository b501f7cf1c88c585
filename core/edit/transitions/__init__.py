"""Drawing the 30 transitions."""
