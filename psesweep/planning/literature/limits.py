"""What keeps the published schedulers from running long."""

from functools import wraps

from numpy.random import Generator

from psesweep.errors import InputError
from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.protocol import Planner, Stop

SMALL, LARGE = 10_000, 100_000
"""The most jobs for a planner that searches or compares jobs, and for one that does neither."""
PAIRS_PER_JOB = 128
"""A planner that takes n jobs takes this many times n job–pool pairs."""


def limited(name: str, planner: Planner, most_jobs: int) -> Planner:
    """The planner, refusing any problem on which its first plan would take many seconds."""

    @wraps(planner)
    def checked(evaluator: Evaluator, stop: Stop, rng: Generator) -> Assignment:
        jobs, pools = evaluator.workload.etc.shape
        most = min(most_jobs, most_jobs * PAIRS_PER_JOB // pools)
        if jobs > most:
            raise InputError(
                f"the planner {name!r} takes at most {most:,} jobs on {pools:,} pools, and there "
                f"are {jobs:,}. Plan fewer jobs, or choose another planner: 'aco' takes a sweep "
                "of any size, and 'mct' the longest traces."
            )
        return planner(evaluator, stop, rng)

    return checked
