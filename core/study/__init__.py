"""User studies: from a short file to blinded videos, and from answers to a result."""
