"""Making the synthetic data that the starter model learns from, and training on it."""
