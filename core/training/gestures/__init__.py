"""Training the recogniser of gestures."""
