"""One field of a record as text, whatever the format: an abstract, a date, an identifier, a name."""
