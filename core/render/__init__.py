"""Rendering a plan to an MP4, through a cache of encoded segments."""
