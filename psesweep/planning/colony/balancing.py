"""Ants that even out the pools' loads. They suit plans in which a slot runs many jobs."""

import numpy as np
from numpy.random import Generator

from psesweep.model.arrays import Floats, Ints
from psesweep.model.planning import Plan
from psesweep.planning.colony.exchange import level
from psesweep.planning.colony.tabu import TabuSearch
from psesweep.planning.evaluator import Evaluator
from psesweep.planning.protocol import Stop

ANTS = 24
OPTIONS = 3
"""Pools between which an ant's local search may move a job."""
OPEN_JOBS_PER_POOL = 12
LEAST_OPEN_JOBS = 64
DISTANT = 0.3
OPEN_ON_LAST_POOL = 4
STEPS_PER_POOL = 16
TEMPERATURE = 0.02
"""The reduced cost, as a share of the mean job's cost, that makes a pool e times less likely.

The leader's gap to the bound adds to it, since the best plan may waste as much."""
JITTER = 0.8
"""The σ of the log-normal noise on the temperature, and on the choice of jobs to open."""
TIE = 0.02
"""Of its cost, what any move of a job is taken to lose. It makes small jobs the first to open."""
AMBITION = 0.3
"""The greatest share of the gap to the bound that one iteration tries to close."""
FIRST_AMBITION, AMBITION_FADE = 0.8, 0.7
"""The first iterations aim higher, because the greedy plan is easy to beat."""


class BalancingAnts:
    """Ants re-decide the jobs that are cheapest to move, and leave the rest as in the leader."""

    def __init__(self, evaluator: Evaluator, stop: Stop, rng: Generator) -> None:
        self._stop, self._rng = stop, rng
        self._workload, quote = evaluator.workload, evaluator.relaxation.quote
        cost = quote.cost(self._workload)
        unit = cost.min(axis=1).mean()
        self._price, self._work = quote.price / unit, cost / unit
        self._rate = self._price * np.maximum(self._workload.slots, 1)
        self._least_ambition = FIRST_AMBITION

    def forage(self, leader: Plan, trail: Floats) -> Ints:
        target = self._next_target(leader)
        work = np.where(self._workload.earliest_end <= target * (1 + 1e-8), self._work, np.inf)
        jobs = self._open_jobs(work, leader)
        work, room = work[jobs], self._price * self._spare(leader, target)
        room += np.bincount(leader.pool[jobs], self._work[jobs, leader.pool[jobs]], len(room))
        option = self._choose(work, trail[jobs], 1 - leader.lower_bound / leader.makespan)
        pool = self._search(option, work, room)
        load = np.bincount(pool, work[np.arange(len(jobs)), pool], len(room))
        winner = leader.pool.copy()
        winner[jobs] = level(work / self._rate, pool, target + (load - room) / self._rate)
        return winner

    def _next_target(self, leader: Plan) -> float:
        ambition = max(self._least_ambition, AMBITION * self._rng.random() ** 2)
        self._least_ambition *= AMBITION_FADE
        return leader.makespan - ambition * (leader.makespan - leader.lower_bound)

    def _open_jobs(self, work: Floats, leader: Plan) -> Ints:
        """The jobs that lose least by leaving their pool. Where prices tie, chance decides.

        Some are chosen by their loss on a more distant pool. Otherwise, where pools come in
        groups of equals, the jobs that could cheaply change group would be lost in the crowd.
        A few come from the pool that ends last, which may hold nothing but large jobs.
        """
        jobs, pools = work.shape
        here = self._work[np.arange(jobs), leader.pool][:, None]
        distant = int(2 + (pools - 2) * self._rng.random() ** 2) if pools > 2 else 1
        ranked = np.sort(work, axis=1)
        options = ranked[:, [1, distant]]
        loss = np.maximum(options - here, 0) + TIE * here
        loss[work[np.arange(jobs), leader.pool] > ranked[:, 0] * (1 + TIE), 0] = 0
        near, far = np.argsort(loss.T * self._rng.lognormal(0, JITTER, jobs), kind="stable")
        count = max(OPEN_JOBS_PER_POOL * pools, LEAST_OPEN_JOBS)
        last = np.flatnonzero(leader.pool == leader.pool[leader.end.argmax()])
        last = self._rng.permutation(last)[:OPEN_ON_LAST_POOL]
        return np.unique(np.r_[near[:count], far[: int(count * DISTANT)], last])

    def _choose(self, work: Floats, trail: Floats, gap: float) -> Ints:
        """(options, ants, jobs) pools drawn by pheromone × exp(−reduced cost ÷ temperature)."""
        appeal = np.log(trail) - work / ((TEMPERATURE + gap) * self._rng.lognormal(0, JITTER))
        # Sorting by log weight plus Gumbel noise draws in proportion to weight, without repeats.
        likely = np.argsort(-appeal, kind="stable")[:, : 2 * OPTIONS + 2]
        appeal = np.take_along_axis(appeal, likely, axis=1)
        drawn = np.argsort(-appeal - self._rng.gumbel(size=(ANTS, *appeal.shape)), kind="stable")
        return likely[np.arange(len(work)), drawn[:, :, :OPTIONS].transpose(2, 0, 1)]

    def _search(self, option: Ints, work: Floats, room: Floats) -> Ints:
        """(jobs,) the pools of the ant whose tabu search comes nearest to fitting in `room`."""
        search = TabuSearch(option, work[np.arange(len(work)), option], room, self._rate)
        for _ in range(min(STEPS_PER_POOL * len(room), 4 * len(work))):
            if self._stop.out_of_time():
                break
            search.step()
        return search.best()

    def _spare(self, leader: Plan, target: float) -> Floats:
        """(pools,) core-seconds to spare by `target`, if each pool's slots stay as ragged."""
        pool_end = np.zeros(self._workload.pools)
        np.maximum.at(pool_end, leader.pool, leader.end)
        taken: Floats = np.maximum(pool_end[:, None] - self._workload.ready, 0.0).sum(axis=1)
        return self._workload.capacity(target) - taken
