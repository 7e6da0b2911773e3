"""Selecting among the candidates (Singh et al. 2017, section 2.1)."""
