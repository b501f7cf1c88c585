"""Where a sequence of transitions lies in the embedding space."""
