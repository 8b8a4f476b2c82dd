"""The plan to beat: a few passes over the jobs, guided by pool prices, with no random search."""

from collections.abc import Iterator

from numpy.random import Generator

from psesweep.model.arrays import Floats
from psesweep.planning.drafts import Draft, fast_drafts
from psesweep.planning.evaluator import Assignment, Evaluator
from psesweep.planning.frontier import Frontier
from psesweep.planning.measures import CHARGES, charges, scale, total_charge
from psesweep.planning.protocol import Stop


def greedy(evaluator: Evaluator, stop: Stop, rng: Generator) -> Assignment:
    """Price the pools, then give each job, longest first, the cheapest on which it ends in time."""
    return Assignment(best_draft(evaluator, stop).pool)


def best_draft(evaluator: Evaluator, stop: Stop) -> Draft:
    fastest = min(fast_drafts(evaluator))
    frontiers = (Frontier(evaluator, fastest.order, each) for each in _charges(evaluator, fastest))
    return min([fastest, *(frontier.best(stop) for frontier in frontiers)])


def _charges(evaluator: Evaluator, fastest: Draft) -> Iterator[Floats]:
    """The (jobs, pools) charges that are worth trading against time."""
    workload, budget = evaluator.workload, evaluator.goals.budget
    weighted = evaluator.weighted_charges()
    if weighted.any():
        yield weighted
    if budget is None:
        return
    cost = charges(workload, "cost") / scale(workload, "cost", evaluator.lower_bound)
    if evaluator.weights.keys() & set(CHARGES) - {"cost"}:
        yield weighted + cost
        yield cost
    elif not weighted.any() and total_charge(workload, "cost", fastest.pool) > budget:
        yield cost
