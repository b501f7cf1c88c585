"""Loading a saved model and running it without torch."""
