"""One record as the bytes of each format."""
