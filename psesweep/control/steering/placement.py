"""Widens a plan into allowed pools and ranks, because a pinned job pays for every wrong guess.

HTCondor then list-schedules within those limits. The ranks give longest processing time first.
"""

import numpy as np

from psesweep.control.tuning import PlacementTuning
from psesweep.model.arrays import Bools, Floats, Ints
from psesweep.model.planning import Plan, Problem

_BANDS = 60
_RANKS_A_PRIORITY = 100


def allowed_pools(
    problem: Problem,
    plan: Plan,
    sigma: Floats,
    neglected: Bools,
    tuning: PlacementTuning,
    tail: Floats,
) -> Bools:
    """(jobs, pools): the planned pool, and every other on which the job would do no harm.

    It does harm if it and the `tail` of jobs that wait for it may outlast the plan there, if its
    class's trail there is faint, or if the pool is much better at other jobs, unless that pool is
    `neglected` and would only stand idle.
    """
    each = np.arange(len(plan.pool))
    planned = problem.etc[each, plan.pool][:, None]
    allowed = problem.etc * np.exp(sigma) + tail[:, None] <= tuning.slack * plan.makespan
    allowed |= problem.etc <= tuning.slack * planned
    allowed &= _suited(problem.etc, plan.pool, tuning) | neglected
    if problem.pheromone is not None:
        on_planned = problem.pheromone[each, plan.pool][:, None]
        allowed &= problem.pheromone >= tuning.faint_trail * on_planned
    allowed[each, plan.pool] = True
    return np.asarray(allowed)


def sooner_on_idle(problem: Problem, plan: Plan, width: Ints) -> Bools:
    """(jobs, pools) whether the plan leaves idle a slot on which the job would end sooner."""
    now = plan.start <= 0
    taken = np.bincount(plan.pool[now], width[now], len(problem.slot_ready))
    idle = np.array([(ready <= 0).sum() for ready in problem.slot_ready]) - taken
    return np.asarray((width[:, None] <= idle) & (problem.etc < plan.end[:, None]) & ~now[:, None])


def ranks(level: Ints, length: Floats, tuning: PlacementTuning) -> Ints:
    """Strict by priority `level`, and longer first within one, in bands so that few are edited."""
    shorter = np.log(length.max(initial=0) / length) / np.log(tuning.rank_band)
    band: Ints = np.minimum(shorter, _BANDS).astype(np.int64)
    return top_rank(level) - 1 - band


def top_rank(level: Ints) -> Ints:
    """Ahead of every ordinary job of the same priority."""
    return level * _RANKS_A_PRIORITY + _BANDS + 1


def _suited(etc: Floats, planned: Ints, tuning: PlacementTuning) -> Bools:
    """Whether moving from its planned pool slows a job about as little as the host's own jobs."""
    pools = etc.shape[1]
    tolerated = np.full((pools, pools), np.inf)
    for host in np.unique(planned):
        own = etc[np.flatnonzero(planned == host)[: tuning.jobs_compared]]
        slowdown = np.quantile(own[:, [host]] / own, 0.9, axis=0)
        tolerated[:, host] = np.where(slowdown > 0, slowdown * tuning.tolerated_slowdown, np.inf)
    return np.asarray(etc <= tolerated[planned] * etc[np.arange(len(etc)), planned][:, None])
