"""Saved searches: their runs, the screening of their records, and what a review publishes."""
