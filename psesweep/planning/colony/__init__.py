"""The default planner."""

import numpy as np
from numpy.random import Generator

from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.greedy import greedy, pack
from psesweep.planning.protocol import Stop


def aco(evaluator: Evaluator, stop: Stop, rng: Generator) -> Assignment:
    """A MAX-MIN ant system."""
    workload = evaluator.workload
    best = greedy(evaluator, stop, rng).pool
    trail = workload.pheromone.copy()
    priced = workload.etc * evaluator.relaxation.price / evaluator.relaxation.price.mean()
    for _ in stop:
        ant = pack(workload, priced * rng.uniform(0, 4) * (1 - 0.1 * np.log(trail)))
        best = min(best, ant, key=evaluator.score)
        trail *= 0.9
        trail[np.arange(workload.jobs), best] += 0.1
        trail.clip(0.05, 1.0, out=trail)
    return Assignment(best)
