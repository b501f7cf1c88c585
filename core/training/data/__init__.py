"""Edited videos as training data, wherever they are stored."""
