"""Jobs to job scripts and submit files."""
