"""Making a vocabulary: fetching and reading NLM's files, adding picodex's own terms, and writing the tables."""
