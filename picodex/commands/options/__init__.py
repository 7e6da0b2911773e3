"""The options that several commands take."""
