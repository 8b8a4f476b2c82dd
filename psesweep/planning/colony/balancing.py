"""Ants that even out the pools' loads. They suit plans in which a slot runs many jobs."""

import numpy as np
from numpy.random import Generator

from psesweep.model.arrays import Floats, Ints
from psesweep.model.planning import Plan
from psesweep.planning.colony.tabu import TabuSearch
from psesweep.planning.evaluator import Evaluator
from psesweep.planning.protocol import Stop

ANTS = 24
OPTIONS = 3
"""Pools between which an ant's local search may move a job."""
OPEN_JOBS_PER_POOL = 10
LEAST_OPEN_JOBS = 64
DISTANT = 0.3
STEPS_PER_POOL = 12
TEMPERATURE = 0.02
"""The reduced cost, as a share of the mean job's cost, that makes a pool e times less likely."""
JITTER = 0.8
"""The σ of the log-normal noise on the temperature, and on the choice of jobs to open."""
TIE = 0.03
"""Of its cost, what any move of a job is taken to lose. It makes small jobs the first to open."""
AMBITION = 0.3
"""The greatest share of the gap to the bound that one iteration tries to close."""


class BalancingAnts:
    """Ants re-decide the jobs that are cheapest to move, and leave the rest as in the leader."""

    def __init__(self, evaluator: Evaluator, stop: Stop, rng: Generator) -> None:
        self._evaluator, self._stop, self._rng = evaluator, stop, rng
        self._workload, quote = evaluator.workload, evaluator.relaxation.quote
        cost = quote.cost(self._workload)
        unit = cost.min(axis=1).mean()
        self._price, self._work = quote.price / unit, cost / unit

    def forage(self, leader: Plan, trail: Floats) -> Ints:
        in_time = self._workload.earliest_end <= leader.makespan * (1 + 1e-8)
        work = np.where(in_time, self._work, np.inf)
        jobs = self._open_jobs(work, leader.pool)
        option = self._choose(work[jobs], trail[jobs])
        room = self._price * self._spare(leader)
        room += np.bincount(leader.pool[jobs], work[jobs, leader.pool[jobs]], len(room))
        rate = self._price * np.maximum(self._workload.slots, 1)
        search = TabuSearch(option, work[jobs, option], room, rate)
        for _ in range(min(STEPS_PER_POOL * len(room), 4 * len(jobs))):
            if self._stop.out_of_time():
                break
            search.step()
        winner = leader.pool.copy()
        winner[jobs] = search.best()
        return winner

    def _open_jobs(self, work: Floats, pool: Ints) -> Ints:
        """The jobs that lose least by leaving their pool. Where prices tie, chance decides.

        Some are chosen by their loss on a more distant pool. Otherwise, where pools come in
        groups of equals, the jobs that could cheaply change group would be lost in the crowd.
        """
        jobs, pools = work.shape
        here = work[np.arange(jobs), pool][:, None]
        distant = int(2 + (pools - 2) * self._rng.random() ** 2) if pools > 2 else 1
        ranked = np.sort(work, axis=1)
        options = ranked[:, [1, distant]]
        loss = np.maximum(options - here, 0) + TIE * here
        loss[here[:, 0] > ranked[:, 0] * (1 + TIE), 0] = 0
        near, far = np.argsort(loss.T * self._rng.lognormal(0, JITTER, jobs), kind="stable")
        count = max(OPEN_JOBS_PER_POOL * pools, LEAST_OPEN_JOBS)
        return np.union1d(near[:count], far[: int(count * DISTANT)])

    def _choose(self, work: Floats, trail: Floats) -> Ints:
        """(options, ants, jobs) pools drawn by pheromone × exp(−reduced cost ÷ temperature)."""
        appeal = np.log(trail) - work / (TEMPERATURE * self._rng.lognormal(0, JITTER))
        # Sorting by log weight plus Gumbel noise draws in proportion to weight, without repeats.
        likely = np.argsort(-appeal, kind="stable")[:, : 2 * OPTIONS + 2]
        appeal = np.take_along_axis(appeal, likely, axis=1)
        drawn = np.argsort(-appeal - self._rng.gumbel(size=(ANTS, *appeal.shape)), kind="stable")
        return likely[np.arange(len(work)), drawn[:, :, :OPTIONS].transpose(2, 0, 1)]

    def _spare(self, leader: Plan) -> Floats:
        """(pools,) core-seconds to spare by a new target, if each pool's slots stay as ragged."""
        gap = leader.makespan - leader.lower_bound
        target = leader.makespan - AMBITION * self._rng.random() ** 2 * gap
        pool_end = np.zeros(self._workload.pools)
        np.maximum.at(pool_end, leader.pool, leader.end)
        taken: Floats = np.maximum(pool_end[:, None] - self._workload.ready, 0.0).sum(axis=1)
        return self._workload.capacity(target) - taken
