"""A reader for each format. `recognition` chooses one, and loads it only then."""
