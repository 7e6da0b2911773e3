"""The order of a search's hits."""
