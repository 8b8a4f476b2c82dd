"""The default planner."""

from psesweep.planning.colony.search import aco

__all__ = ["aco"]
