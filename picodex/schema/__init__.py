"""What an index's fields mean, whichever engine holds them."""
