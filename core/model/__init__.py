"""A saved model, and running it without torch."""
