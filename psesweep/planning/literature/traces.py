"""Planning a workload trace, with co-allocation."""

from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from psesweep.errors import InputError
from psesweep.model.arrays import Ints
from psesweep.model.planning import Plan
from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.literature import PLANNERS
from psesweep.planning.literature.coallocation import TraceEvaluator, TraceProblem
from psesweep.planning.literature.construction import longest_first
from psesweep.planning.literature.immediate import in_turn, soonest_end
from psesweep.planning.literature.limits import SMALL, limited
from psesweep.planning.literature.trace_colony import TraceColony
from psesweep.planning.protocol import Planner, Stop

MOST_BOOKINGS = 200_000_000
"""Jobs × clusters × cores, to which the time for one plan is proportional."""


def greedy(evaluator: Evaluator, stop: Stop, rng: Generator) -> Assignment:
    """In order of arrival, and then longest first, each job to where it ends soonest."""
    return in_turn(evaluator, longest_first(evaluator.workload), soonest_end)


TRACE_PLANNERS: Mapping[str, Planner] = {
    "aco": limited("aco", TraceColony.planner(), SMALL),
    "greedy": greedy,
    **PLANNERS,
}


def plan_trace(trace: TraceProblem, planner: str, stop: Stop, seed: int = 0) -> tuple[Plan, Ints]:
    """Plan at least one job. Also returns the (jobs, clusters) cores that each job takes."""
    jobs, clusters, cores = len(trace.width), len(trace.slots), int(trace.slots.sum())
    if jobs * clusters * cores > MOST_BOOKINGS:
        raise InputError(
            f"{jobs:,} jobs on {clusters:,} pools of {cores:,} cores in all are too many to plan: "
            f"the product of the three may be {MOST_BOOKINGS:,} at most. Use a part of the trace."
        )
    evaluator = TraceEvaluator(trace)
    return evaluator.place(TRACE_PLANNERS[planner](evaluator, stop, np.random.default_rng(seed)))
