"""Finding the gestures that a person makes (Deep-VFX)."""
