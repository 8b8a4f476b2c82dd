"""The colony's main loop."""

from typing import Protocol

from numpy.random import Generator

from psesweep.model.arrays import Floats, Ints
from psesweep.model.planning import Plan
from psesweep.planning.colony.balancing import BalancingAnts
from psesweep.planning.colony.fitting import FittingAnts
from psesweep.planning.colony.slots import even_out
from psesweep.planning.colony.trails import Trails
from psesweep.planning.drafts import Draft
from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.greedy import best_draft
from psesweep.planning.protocol import Stop

_AT_BOUND = 1 + 1e-7
_EVEN_ENOUGH = 1.001
_MANY_JOBS_A_SLOT = 16
_FEW_JOBS = 24


class Ants(Protocol):
    def forage(self, leader: Plan, trail: Floats) -> Ints:
        """The best ant's assignment, given the best so far and the (jobs, pools) pheromone."""


def aco(evaluator: Evaluator, stop: Stop, rng: Generator) -> Assignment:
    """A MAX-MIN ant system (Stützle and Hoos, 2000) guided by pool prices, with local search."""
    draft = best_draft(evaluator, stop)
    best, best_score = Assignment(draft.pool), draft.score
    if evaluator.workload.pools == 1 or stop.out_of_time():
        return best
    leader, trails = evaluator.plan(best), Trails(evaluator.workload.pheromone)
    castes = _castes(evaluator, draft, stop, rng)
    for turn, _ in enumerate(stop):
        if evaluator.only_makespan and best_score <= _AT_BOUND:
            break
        winner = Assignment(castes[turn % len(castes)].forage(leader, trails.level))
        plan = evaluator.plan(winner)
        if _ragged(evaluator, plan) and not stop.out_of_time():
            winner = even_out(evaluator.workload, plan, stop, rng)
            plan = evaluator.plan(winner)
        if (score := evaluator.score_plan(plan)) <= best_score:
            best, best_score, leader = winner, score, plan
        trails.reinforce(winner.pool)
    return best


def _castes(evaluator: Evaluator, draft: Draft, stop: Stop, rng: Generator) -> list[Ants]:
    loads_decide = evaluator.only_makespan and evaluator.workload.additive
    castes: list[Ants] = []
    if loads_decide or _crowded(evaluator):
        castes.append(BalancingAnts(evaluator, stop, rng))
    if not loads_decide or evaluator.workload.jobs <= _FEW_JOBS:
        castes.append(FittingAnts(evaluator, draft, stop, rng))
    return castes


def _crowded(evaluator: Evaluator) -> bool:
    """Whether time alone counts, and a slot runs so many jobs that loads all but settle it."""
    workload = evaluator.workload
    return evaluator.only_makespan and workload.jobs >= _MANY_JOBS_A_SLOT * workload.slots.sum()


def _ragged(evaluator: Evaluator, plan: Plan) -> bool:
    """Whether evening out the slots is possible, and may gain something."""
    workload = evaluator.workload
    possible = workload.plain and not workload.additive and _crowded(evaluator)
    return possible and plan.makespan > _EVEN_ENOUGH * plan.lower_bound
