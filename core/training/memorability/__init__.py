"""Training the scorers of memorability, on photos and on videos."""
