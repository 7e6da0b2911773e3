"""From the tree to text. `translating.translate` is the way in, and each syntax has a writer."""
