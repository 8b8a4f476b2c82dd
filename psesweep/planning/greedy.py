"""The plan to beat: a few passes over the jobs, guided by pool prices, with no search."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from psesweep.model.arrays import Floats, Ints
from psesweep.planning.evaluator import LATE, Assignment, Evaluator
from psesweep.planning.measures import CHARGES, charges, measure, scale
from psesweep.planning.packing import draw, fit, soonest_finish
from psesweep.planning.protocol import Stop
from psesweep.planning.relaxation import Quote, evenly_spread, quote_charges
from psesweep.planning.workload import Workload

_NEAR_BOUND = 1.005
_HORIZON_PRECISION = 0.004
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True, eq=False)
class Draft:
    """An assignment, with the order of jobs and the prices that led to it."""

    pool: Ints
    score: float
    order: Ints
    quote: Quote

    def __lt__(self, other: "Draft") -> bool:
        return self.score < other.score


def greedy(evaluator: Evaluator, stop: Stop, rng: Generator) -> Assignment:
    """Price the pools, then give each job, longest first, the cheapest on which it ends in time."""
    return Assignment(best_draft(evaluator).pool)


def best_draft(evaluator: Evaluator) -> Draft:
    fastest = min(_fast_drafts(evaluator))
    best = fastest
    if (charge := _weighted_charges(evaluator)).any():
        best = min(best, _best_horizon(evaluator, fastest, charge))
    # Over budget, weigh cost more and more.
    for emphasis in (1.0, 100.0) if charge.any() else (1.0,):
        if _over_budget(evaluator, best.pool) or (
            best is not fastest and _is_late(evaluator, best)
        ):
            cost = charges(evaluator.workload, "cost") / scale(evaluator.workload, "cost", 0.0)
            best = min(best, _best_horizon(evaluator, fastest, charge + emphasis * cost))
    return best


def pack(workload: Workload, order: Ints, quote: Quote) -> Ints:
    """Deal the jobs out in the quote's shares, and move those that would then end late."""
    chance = np.empty(workload.jobs)
    chance[order] = evenly_spread(workload.jobs)
    wish = draw(quote.shares(workload), chance)
    return fit(workload, order, wish, quote.cost(workload), quote.horizon)


def cheapest_makespan(evaluator: Evaluator, order: Ints, charge: Floats) -> float:
    """The makespan past which waiting saves nothing: each job on a pool of least charge."""
    workload = evaluator.workload
    least = np.where(np.isfinite(workload.etc), charge, np.inf).min(axis=1, keepdims=True)
    cheapest = replace(workload, etc=np.where(charge <= least, workload.etc, np.inf))
    return evaluator.plan(Assignment(soonest_finish(cheapest, order))).makespan


def _fast_drafts(evaluator: Evaluator) -> Iterator[Draft]:
    workload, quote = evaluator.workload, evaluator.relaxation.quote
    for order in _orders(evaluator):
        priced = _draft(evaluator, order, quote)
        yield priced
        if evaluator.only_makespan and priced.score <= _NEAR_BOUND:
            return
        pool = soonest_finish(workload, order)
        yield Draft(pool, evaluator.score(pool), order, quote)


def _orders(evaluator: Evaluator) -> list[Ints]:
    """The orders in which the evaluator may start jobs, before their pools are known."""
    workload = evaluator.workload
    size = evaluator.relaxation.quote.cost(workload).min(axis=1) / workload.width
    return [np.lexsort([rank, -workload.priority]) for rank in evaluator.ranks(size)]


def _draft(evaluator: Evaluator, order: Ints, quote: Quote) -> Draft:
    pool = pack(evaluator.workload, order, quote)
    return Draft(pool, evaluator.score(pool), order, quote)


def _weighted_charges(evaluator: Evaluator) -> Floats:
    weighted = [name for name in CHARGES if name in evaluator.weights]
    parts = (evaluator.weights[name] * charges(evaluator.workload, name) for name in weighted)
    return sum(parts, np.zeros((1, 1)))


def _over_budget(evaluator: Evaluator, pool: Ints) -> bool:
    budget = evaluator.goals.budget
    return budget is not None and measure(evaluator.workload, "cost", pool[None], pool)[0] > budget


def _is_late(evaluator: Evaluator, draft: Draft) -> bool:
    """Whether a cheaper mix of pools might meet a deadline that the budget now rules out."""
    return evaluator.goals.budget is not None and draft.score >= LATE


def _best_horizon(evaluator: Evaluator, fastest: Draft, charge: Floats) -> Draft:
    """Golden-section search among the plans of least charge for each horizon."""
    workload = evaluator.workload

    def at(log_horizon: float) -> Draft:
        horizon = math.exp(log_horizon) if log_horizon > low_end else soonest
        quote = quote_charges(workload, charge, horizon, evaluator.relaxation.quote)
        return _draft(evaluator, fastest.order, quote)

    soonest = evaluator.relaxation.quote.horizon
    low_end = low = math.log(soonest)
    high = math.log(max(soonest, cheapest_makespan(evaluator, fastest.order, charge)))
    best = min(at(low), at(high))
    near, far = high - _GOLDEN * (high - low), low + _GOLDEN * (high - low)
    at_near, at_far = at(near), at(far)
    while high - low > _HORIZON_PRECISION:
        best = min(best, at_near, at_far)
        if at_far < at_near:
            low, near, at_near = near, far, at_far
            far = low + _GOLDEN * (high - low)
            at_far = at(far)
        else:
            high, far, at_far = far, near, at_near
            near = high - _GOLDEN * (high - low)
            at_near = at(near)
    return min(best, at_near, at_far)
