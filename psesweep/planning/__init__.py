"""Arrays to a plan."""
