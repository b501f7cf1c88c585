"""The 30 transitions, each a pure function of two pictures and a progress."""
