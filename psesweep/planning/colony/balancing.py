"""Ants that even out the pools' loads. They suit plans in which a slot runs many jobs."""

import numpy as np
from numpy.random import Generator

from psesweep.model.arrays import Floats, Ints
from psesweep.planning.colony.tabu import TabuSearch
from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.protocol import Stop

ANTS = 24
OPTIONS = 3
OPEN_JOBS_PER_POOL = 8
STEPS_PER_POOL = 12
TEMPERATURE = 0.01
"""The reduced cost, as a share of the mean job's cost, that makes a pool e times less likely."""
TIE = 0.01
AMBITION = 0.15
"""The share of the gap to the bound that the ants try to close."""
NOISE = 0.5
FINALISTS = 3


class BalancingAnts:
    """Ants re-decide the jobs that are cheapest to move, and leave the rest as in the leader."""

    def __init__(self, evaluator: Evaluator, stop: Stop, rng: Generator) -> None:
        self._evaluator, self._stop, self._rng = evaluator, stop, rng
        workload, quote = evaluator.workload, evaluator.relaxation.quote
        cost = quote.cost(workload)
        unit = cost.min(axis=1).mean()
        self._price = quote.price / unit
        self._work = cost / unit

    def forage(self, leader: Ints, trail: Floats) -> Ints:
        workload = self._evaluator.workload
        plan = self._evaluator.plan(Assignment(leader))
        target = plan.makespan - AMBITION * (plan.makespan - plan.lower_bound)
        work = np.where(workload.earliest_end <= plan.makespan * (1 + 1e-8), self._work, np.inf)
        jobs = self._open_jobs(work, leader)
        option = self._choose(work[jobs], trail[jobs])
        room = self._price * self._spare(leader, plan.end, target)
        room += np.bincount(leader[jobs], work[jobs, leader[jobs]], workload.pools)
        rate = self._price * np.maximum(workload.slots, 1)
        search = TabuSearch(option, work[jobs, option], room, rate)
        for _ in range(min(STEPS_PER_POOL * workload.pools, 4 * len(jobs))):
            if self._stop.out_of_time():
                break
            search.step()
        finalists = search.best[np.argsort(search.overrun, kind="stable")[:FINALISTS]]
        ants = np.tile(leader, (len(finalists), 1))
        ants[:, jobs] = finalists
        return np.asarray(ants[self._evaluator.scores(ants).argmin()])

    def _open_jobs(self, work: Floats, leader: Ints) -> Ints:
        """The jobs that lose least by leaving their pool. Where prices tie, chance decides."""
        every = np.arange(len(work))
        elsewhere = work.copy()
        elsewhere[every, leader] = np.inf
        here = work[every, leader]
        loss = np.maximum(elsewhere.min(axis=1) - here, 0) + TIE * here
        loss *= np.exp(NOISE * self._rng.standard_normal(len(loss)))
        count = max(OPEN_JOBS_PER_POOL * work.shape[1], 64)
        return np.argsort(loss, kind="stable")[:count]

    def _choose(self, work: Floats, trail: Floats) -> Ints:
        """(options, ants, jobs) pools drawn by pheromone × exp(−reduced cost ÷ temperature)."""
        # The largest of log weight plus Gumbel noise is a draw in proportion to weight.
        appeal = np.log(trail) - work / TEMPERATURE
        appeal = appeal + self._rng.gumbel(size=(ANTS, *work.shape))
        return np.argsort(-appeal)[:, :, :OPTIONS].transpose(2, 0, 1).copy()

    def _spare(self, leader: Ints, end: Floats, target: float) -> Floats:
        """(pools,) core-seconds to spare by `target`, if each pool's slots stay as ragged."""
        workload = self._evaluator.workload
        pool_end = np.zeros(workload.pools)
        np.maximum.at(pool_end, leader, end)
        free_until_end = np.maximum(pool_end[:, None] - workload.ready, 0.0).sum(axis=1)
        return workload.capacity(target) - free_until_end
