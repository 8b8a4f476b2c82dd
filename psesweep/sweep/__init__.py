"""YAML and tables to jobs."""
