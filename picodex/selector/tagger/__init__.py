"""Tagging sentences and words (Zhao et al. 2012)."""
