"""From pasted text to the tree. `parsing.parse` is the way in, and each syntax has a grammar and a builder."""
