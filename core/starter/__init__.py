"""The starter model's training data, made from footage and written rules."""
