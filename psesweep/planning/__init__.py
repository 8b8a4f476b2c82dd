"""Arrays to a plan."""

from psesweep.planning.goals import (
    Shortfall,
    objective_values,
    overruns,
    regret,
    shortfalls,
    spill_mask,
    tradeoff,
)
from psesweep.planning.registry import check_planner, plan, planner_names

__all__ = [
    "Shortfall",
    "check_planner",
    "objective_values",
    "overruns",
    "plan",
    "planner_names",
    "regret",
    "shortfalls",
    "spill_mask",
    "tradeoff",
]
