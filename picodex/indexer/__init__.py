"""Writing an index: reading files, downloading, merging duplicates, annotating, and grouping reports into studies."""
