"""From the words of a question to its terms and their concepts."""
