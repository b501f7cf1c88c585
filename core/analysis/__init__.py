"""Finding what is in footage: transitions, moments, beats and gestures."""
