"""A module for each command. Each reads its arguments, calls `api` and shows the result."""
