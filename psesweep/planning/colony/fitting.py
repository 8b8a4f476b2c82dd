"""Ants that book real slots. They suit plans with few jobs a slot, or goals besides makespan."""

import numpy as np
from numpy.random import Generator

from psesweep.model.arrays import Floats, Ints
from psesweep.planning.colony.descent import descend
from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.greedy import Draft
from psesweep.planning.packing import draw, fit
from psesweep.planning.protocol import Stop

ANTS = 3


class FittingAnts:
    """Each ant draws a pool for every job, then moves the jobs that would end too late."""

    def __init__(self, evaluator: Evaluator, draft: Draft, stop: Stop, rng: Generator) -> None:
        self._evaluator, self._stop, self._rng = evaluator, stop, rng
        self._order, self._horizon = draft.order, draft.quote.horizon
        self._cost = draft.quote.cost(evaluator.workload)
        self._shares = draft.quote.shares(evaluator.workload)

    def forage(self, leader: Ints, trail: Floats) -> Ints:
        workload = self._evaluator.workload
        makespan = self._evaluator.plan(Assignment(leader)).makespan
        ants = []
        while not ants or (len(ants) < ANTS and not self._stop.out_of_time()):
            wish = draw(trail * self._shares, self._rng.random(workload.jobs))
            horizon = makespan + self._rng.random() ** 2 * (self._horizon - makespan)
            ants.append(fit(workload, self._order, wish, self._cost, horizon * (1 - 1e-9)))
        winner = ants[self._evaluator.scores(np.array(ants)).argmin()]
        return descend(self._evaluator, winner, self._stop, self._rng)
