"""Frozen types that two or more packages share."""
