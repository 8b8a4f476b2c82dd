"""Local search on the true score, for any goals: random moves and swaps, tried in batches."""

import numpy as np
from numpy.random import Generator

from psesweep.model.arrays import Ints
from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.protocol import Stop

_JOBS_TIMED = 3500
"""The effort of one descent. It fades out on large problems, where one job matters little."""
_BATCH = 16
_MOST_BATCHES = 3


def descend(evaluator: Evaluator, pool: Ints, stop: Stop, rng: Generator) -> Ints:
    """An assignment that scores no worse. Ties are accepted, to cross plateaus."""
    batches = min(_JOBS_TIMED // (_BATCH * len(pool)), _MOST_BATCHES)
    for _ in range(batches):
        if stop.out_of_time():
            break
        trials = np.vstack([_neighbours(evaluator, pool, rng), pool])
        pool = trials[evaluator.scores(trials).argmin()]
    return pool


def _neighbours(evaluator: Evaluator, pool: Ints, rng: Generator) -> Ints:
    """(batch, jobs) copies of `pool` with one job moved, or two swapped."""
    eligible = np.isfinite(evaluator.workload.etc)
    trial = np.arange(_BATCH)
    job = rng.choice(_worth_moving(evaluator, pool), _BATCH)
    other = rng.integers(len(pool), size=_BATCH)
    swap = (rng.random(_BATCH) < 0.6) & eligible[job, pool[other]] & eligible[other, pool[job]]
    swap &= pool[job] != pool[other]
    appeal = eligible[job] * (1 + rng.random((_BATCH, eligible.shape[1])))
    appeal[trial, pool[job]] = 0.5
    trials = np.tile(pool, (_BATCH, 1))
    trials[trial, job] = np.where(swap, pool[other], appeal.argmax(axis=1))
    trials[trial[swap], other[swap]] = pool[job[swap]]
    return trials


def _worth_moving(evaluator: Evaluator, pool: Ints) -> Ints:
    """Only a change to the pool that ends last can shorten the makespan."""
    if not evaluator.only_makespan:
        return np.arange(len(pool))
    return np.flatnonzero(pool == pool[evaluator.plan(Assignment(pool)).end.argmax()])
