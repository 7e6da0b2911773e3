"""Boolean strategies: three syntaxes are read into one tree, and everything else works on that tree.

`parse` makes the tree, `compile` and `run` search with it, `translate` writes it, and `advice` uses them all.
"""
