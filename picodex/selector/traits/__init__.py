"""Facts about a study, such as its design and its size."""
