"""Effects that are drawn over a clip, along a path."""
