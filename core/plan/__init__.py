"""The edit as data: its values, its JSON form and its timeline."""
