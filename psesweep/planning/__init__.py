"""Arrays to a plan."""

from psesweep.planning.registry import check_planner, plan, planner_names

__all__ = ["check_planner", "plan", "planner_names"]
