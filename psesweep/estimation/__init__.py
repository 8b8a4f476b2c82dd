"""Attempts to an ETC matrix and trails."""
