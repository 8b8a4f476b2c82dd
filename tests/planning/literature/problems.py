"""Small problems, and ways to look inside a planner's run."""

import numpy as np

from psesweep.model.planning import Problem
from psesweep.model.sweep import Goals
from psesweep.planning.evaluator import Evaluator
from psesweep.planning.protocol import Stop


def matrix(etc, slots=None, ready=None, goals=None, **columns):
    etc = np.array(etc, float)
    if ready is None:
        ready = [np.zeros(count) for count in slots or [1] * etc.shape[1]]
    arrays = {name: np.array(v, int if name == "width" else float) for name, v in columns.items()}
    slot_ready = tuple(np.array(times, float) for times in ready)
    return Problem(etc, slot_ready, goals=goals or Goals(), **arrays)


def random_matrix(jobs, pools, seed=0):
    rng = np.random.default_rng(seed)
    return matrix(rng.uniform(1, 30, (jobs, 1)) * rng.uniform(1, 4, (jobs, pools)))


def awkward(seed, jobs=24, goals=None):
    """Every field of a problem in use at once. The second pool has no slots."""
    rng = np.random.default_rng(seed)
    etc = rng.uniform(1, 50, (jobs, 5))
    etc[:, 2:][rng.random((jobs, 3)) < 0.3] = np.inf
    etc[0, 0] = 0.0
    return matrix(
        etc,
        ready=[[0, 5, 20, 0], [], [3, 0], [40], [0, 0, 7]],
        goals=goals,
        width=rng.choice([1, 1, 2, 4], jobs),
        priority=rng.choice([-1, 0, 5], jobs),
        release=rng.choice([0, 0, 30, 90], jobs),
        due=rng.uniform(20, 300, jobs),
        min_availability=rng.choice([0, 0, 0.8, 1], jobs),
        pheromone=rng.uniform(0.05, 1, (jobs, 5)),
        cost_per_hour=[1, 0, 0, 4, 2],
        watts=[10, 10, 20, 5, 0],
        availability=[0.9, 1, 0.5, 0.99, 0],
    )


def running(kind, problem, iterations=0, seed=0):
    """A scheduler of this class, as it stands after its run."""
    scheduler = kind(Evaluator(problem), Stop(iterations=iterations), np.random.default_rng(seed))
    scheduler.run()
    return scheduler


def shares(plan, pools):
    return np.bincount(plan.pool, minlength=pools) / len(plan.pool)
