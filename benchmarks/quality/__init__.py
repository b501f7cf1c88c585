"""How right each model is, on data that it never saw."""
