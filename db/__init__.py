"""The place of the label store. It holds nothing yet."""
