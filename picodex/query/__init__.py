"""From a PICO question to its hits: parse, retrieve, rank and explain."""
