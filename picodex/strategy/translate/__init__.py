"""From the tree to text. `translator.translate` is the way in.

Ovid, PubMed and the Cochrane Library each have a printer. `generic` prints for others, from the
tables in `platforms`.
"""
