"""Help with a strategy: checking it, tracing the seeds that it misses, and drafting one."""
