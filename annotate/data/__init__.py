"""Between the store and the core: getting videos in, and training on them."""
