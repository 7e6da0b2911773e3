"""Deciding which of a saved search's records belong in the review."""
