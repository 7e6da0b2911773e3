"""A text as the annotator reads it: tokens, sentences and passages."""
