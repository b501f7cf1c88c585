"""From clips and a style to a plan."""
