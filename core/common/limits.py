"""Limits on input and output sizes. They are checked before any long work starts."""

MAX_CLIPS = 1000
MAX_SECONDS = 6 * 3600  # of one file, and of the whole edit
MAX_VIDEO_PIXELS = 8192 * 4320
MAX_PHOTO_PIXELS = 250_000_000
MIN_SIDE, MAX_SIDE = 16, 8192  # of the output
MIN_FPS, MAX_FPS = 1, 240  # of the output
MAX_DOCUMENT_BYTES = 10_000_000  # of a plan, a style or a study
MAX_TABLE_BYTES = 200_000_000  # of a file of labels, or a dataset's annotations
