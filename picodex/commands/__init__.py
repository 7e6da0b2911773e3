"""A module for each group of commands. Each reads its arguments, calls `api` and shows the result."""
