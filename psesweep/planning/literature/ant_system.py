"""The engine of the colonies in which each ant builds a whole schedule."""

import numpy as np

from psesweep.model.arrays import Floats, Ints
from psesweep.planning.literature.construction import (
    Built,
    Step,
    construct,
    longest_first,
    roulette,
)
from psesweep.planning.literature.search import TINY, Search


class AntSystem(Search):
    """Dorigo's ant system. A variant overrides the parameters and rules in which it differs.

    Trails lie on job × pool and start from the problem's lasting ones. They and the deposits are
    in units of the first trail, so that no rule depends on the unit of time.
    """

    trail: Floats
    ants = 10
    alpha = 1.0
    """The trail's exponent."""
    beta: Floats | float = 8.0
    """The heuristic's exponent, or (ants, 1, 1) each ant's own."""
    persistence = 0.8
    faintest = 1e-3
    """The least pull of a trail, against the job's strongest, so that no colony freezes."""
    greed = 0.0
    """The chance that an ant takes the best-looking choice instead of drawing one."""
    candidates = 1
    """How many waiting jobs an ant chooses among."""

    def queue(self) -> Ints:
        return longest_first(self.workload)

    def heuristic(self, step: Step) -> Floats:
        """How good each choice looks, before the trails have their say."""
        return 1 / step.turnaround

    def improve(self, pool: Ints) -> Ints:
        """Local search on the best schedule of an iteration."""
        return pool

    def judge(self, ants: Built) -> Floats:
        """(ants,) scores, after the best ant's local search. The evaluator orders the jobs."""
        score = self.assess(ants.pool)
        winner = score.argmin()
        improved = self.improve(ants.pool[winner])
        if (improved != ants.pool[winner]).any():
            ants.pool[winner], score[winner] = improved, self.assess(improved[None])[0]
        return score

    def lay(self, ants: Built, score: Floats) -> None:
        """Update `trail` after an iteration."""
        self.trail = self.persistence * self.trail + self.deposit(ants.pool, self.quality(score))

    def begin(self) -> None:
        self.trail = self.workload.pheromone.copy()
        self.iterate(0.0)

    def iterate(self, progress: float) -> None:
        trail = np.where(np.isfinite(self.workload.etc), self.trail, 0.0) + TINY
        relative = trail / trail.max(axis=1, keepdims=True)
        self._pull = np.maximum(self.alpha * np.log(relative), np.log(self.faintest))
        ants = construct(self.evaluator, self.queue(), self._appeal, self.ants, self.candidates)
        self.lay(ants, self.judge(ants))

    def quality(self, score: Floats) -> Floats:
        """(ants,) the inverse of each score, as a share of the best so far."""
        return (self.best_score + TINY) / (score + TINY)

    def deposit(self, pool: Ints, amount: Floats | float = 1.0) -> Floats:
        """(jobs, pools) the mean of what the ants of a (ants, jobs) `pool` lay on their paths."""
        laid = np.zeros(self.workload.etc.shape)
        np.add.at(laid, (np.arange(self.workload.jobs), pool), np.reshape(amount, (-1, 1)))
        return laid / len(pool)

    def _appeal(self, step: Step) -> Floats:
        weight = self._pull[step.job] + self.beta * np.log(self.heuristic(step))
        drawn = roulette(weight, self.rng)
        if not self.greed:
            return drawn
        return np.where(self.rng.random((self.ants, 1, 1)) < self.greed, weight, drawn)
