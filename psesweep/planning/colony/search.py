"""The colony's main loop."""

from typing import Protocol

from numpy.random import Generator

from psesweep.model.arrays import Floats, Ints
from psesweep.model.planning import Plan
from psesweep.planning.colony.balancing import BalancingAnts
from psesweep.planning.colony.fitting import FittingAnts
from psesweep.planning.colony.trails import Trails
from psesweep.planning.drafts import Draft
from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.greedy import best_draft
from psesweep.planning.protocol import Stop

_AT_BOUND = 1 + 1e-7
_MANY_JOBS_A_SLOT = 16


class Ants(Protocol):
    def forage(self, leader: Plan, trail: Floats) -> Ints:
        """The best ant's assignment, given the best so far and the (jobs, pools) pheromone."""


def aco(evaluator: Evaluator, stop: Stop, rng: Generator) -> Assignment:
    """A MAX-MIN ant system (Stützle and Hoos, 2000) guided by pool prices, with local search."""
    draft = best_draft(evaluator)
    if evaluator.workload.pools == 1:
        return Assignment(draft.pool)
    best, best_score = evaluator.plan(Assignment(draft.pool)), draft.score
    trails = Trails(evaluator.workload.pheromone)
    castes = _castes(evaluator, draft, stop, rng)
    for turn, _ in enumerate(stop):
        if evaluator.only_makespan and best_score <= _AT_BOUND:
            break
        pool = castes[turn % len(castes)].forage(best, trails.level)
        winner = evaluator.plan(Assignment(pool))
        if (score := evaluator.score_plan(winner)) <= best_score:
            best, best_score = winner, score
        trails.reinforce(pool)
    return Assignment(best.pool)


def _castes(evaluator: Evaluator, draft: Draft, stop: Stop, rng: Generator) -> list[Ants]:
    workload = evaluator.workload
    if evaluator.only_makespan and workload.additive:
        return [BalancingAnts(evaluator, stop, rng)]
    castes: list[Ants] = [FittingAnts(evaluator, draft, stop, rng)]
    if evaluator.only_makespan and workload.jobs >= _MANY_JOBS_A_SLOT * workload.slots.sum():
        castes.append(BalancingAnts(evaluator, stop, rng))
    return castes
