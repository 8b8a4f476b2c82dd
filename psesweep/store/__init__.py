"""SQLite and the study folder."""
