"""Losses and loops that fit the networks to any source of examples."""
