"""Where candidates come from, and how their lists become one."""
