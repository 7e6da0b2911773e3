"""Saved searches and their runs, for living reviews and for reporting."""
