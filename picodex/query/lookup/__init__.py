"""Help with choosing a term."""
