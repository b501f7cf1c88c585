"""Training and evaluating the networks, and exporting their graphs."""
