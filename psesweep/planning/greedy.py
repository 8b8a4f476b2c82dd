"""The plan to beat."""

import numpy as np
from numpy.random import Generator

from psesweep.model.arrays import Floats, Ints
from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.protocol import Stop
from psesweep.planning.timetable import take_cores
from psesweep.planning.workload import Workload


def greedy(evaluator: Evaluator, stop: Stop, rng: Generator) -> Assignment:
    """Longest job first, each to the pool where it ends soonest."""
    return Assignment(pack(evaluator.workload, np.zeros(evaluator.workload.etc.shape)))


def pack(workload: Workload, dislike: Floats) -> Ints:
    free = [ready.tolist() or [np.inf] for ready in workload.slot_ready]
    pool = np.zeros(workload.jobs, np.int64)
    for job in np.lexsort([-workload.etc.min(axis=1), -workload.priority]):
        pool[job] = best = np.argmin(workload.etc[job] + dislike[job] + [f[0] for f in free])
        take_cores(free[best], workload.width[job], workload.release[job], workload.etc[job, best])
    return pool
