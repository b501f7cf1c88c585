"""A track under an edit: opening it, finding its beats, and mixing it in."""
