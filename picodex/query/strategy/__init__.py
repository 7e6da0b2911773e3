"""Boolean strategies: three syntaxes are read into one tree, and everything else works on that tree.

`reading` makes the tree, `planning` and `running` search with it, `translation` writes it, and `advice` uses them all.
"""
