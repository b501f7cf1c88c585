"""How well a model does on the held-out side of a corpus."""
