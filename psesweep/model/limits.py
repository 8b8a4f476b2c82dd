"""Limits that the command line shows without loading anything heavy."""

MAX_JOBS = 5_000_000
