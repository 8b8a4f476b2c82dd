"""A pool of local processes that runs the real submit files and job scripts."""

from psesweep.backends.mock.backend import MockBackend, peek

__all__ = ["MockBackend", "peek"]
