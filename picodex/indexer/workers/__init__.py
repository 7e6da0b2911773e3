"""The processes that annotate records for the writer."""
