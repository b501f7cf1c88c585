"""The place of the private labelling app. It holds nothing yet."""
