"""Probing and decoding videos, photos and sound."""
