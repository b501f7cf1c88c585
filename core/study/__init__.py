"""User studies: building blinded videos from a design file, and analysing the answers."""
