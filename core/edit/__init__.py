"""The edit as data: the plan, its timeline, the transitions and the effects."""
