"""Generating candidate concepts (Singh et al. 2017, section 2.2)."""
