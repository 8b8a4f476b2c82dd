"""Problems to plan, and slow, plain ways to check the answers."""

import itertools

import numpy as np
from scipy import optimize, sparse

from psesweep.model.planning import Problem
from psesweep.planning.workload import Workload


def idle(etc, slots=1, **fields):
    etc = np.asarray(etc, float)
    slots = np.broadcast_to(slots, etc.shape[1])
    return Problem(etc, tuple(np.zeros(count) for count in slots), **fields)


def awkward(seed, jobs, **fields):
    """Busy, narrow and empty pools, barred and instant jobs, ties, widths and priorities."""
    rng = np.random.default_rng(seed)

    def sometimes(value, otherwise=None):
        return value if rng.random() < 0.5 else otherwise

    slots = np.r_[rng.integers(1, 4), rng.integers(0, 4, 2)]
    slots = sometimes(slots, slots.clip(max=1))
    size = rng.choice([0.0, 1, 5, 9, 20], (jobs, 1), p=[0.04, 0.24, 0.24, 0.24, 0.24])
    etc = size * sometimes(rng.uniform(0.3, 3, (jobs, 3)), rng.choice([1.0, 2.0], 3))
    etc[:, 1:][rng.random((jobs, 2)) < 0.15] = np.inf
    busy = sometimes(30.0, 0.0)
    return Problem(
        etc,
        tuple(rng.random(count) * busy for count in slots),
        width=sometimes(rng.integers(1, slots[0] + 1, jobs)),
        priority=sometimes(rng.integers(0, 3, jobs).astype(float)),
        release=sometimes(sometimes(rng.uniform(0, 20, jobs))),
        cost_per_hour=rng.choice([0.0, 360, 3600], 3),
        watts=rng.uniform(5, 30, 3),
        availability=rng.uniform(0.5, 1, 3),
        **fields,
    )


def every_assignment(workload):
    choices = [np.flatnonzero(np.isfinite(row)) for row in workload.etc]
    return np.array(list(itertools.product(*choices)))


def assert_valid(problem, plan):
    """No job starts early or runs for the wrong time, and no pool is ever overbooked."""
    jobs = len(problem.etc)
    width = np.ones(jobs) if problem.width is None else problem.width
    np.testing.assert_allclose(plan.end, plan.start + problem.etc[np.arange(jobs), plan.pool])
    assert plan.lower_bound <= plan.makespan == plan.end.max(initial=0) < np.inf
    assert (plan.start >= (0 if problem.release is None else problem.release)).all()
    assert np.isfinite(Workload.of(problem).duration(plan.pool)).all()
    for pool, moment in zip(plan.pool, plan.start * (1 + 1e-12) + 1e-7, strict=True):
        running = (plan.pool == pool) & (plan.start < moment) & (moment < plan.end)
        assert width[running].sum() <= (problem.slot_ready[pool] < moment).sum()


def assignment_programme(etc, slots=1):
    """Least makespan as scipy's `milp` takes it, and the unit of time of its answer."""
    jobs, pools = etc.shape
    unit = etc.min(axis=1).mean()
    cells = np.tile(np.arange(pools), jobs), np.arange(etc.size)
    loads = sparse.coo_array((etc.ravel() / unit, cells))
    loads = sparse.hstack([loads, -np.broadcast_to(slots, pools)[:, None]])
    once = sparse.hstack([sparse.kron(sparse.eye(jobs), np.ones((1, pools))), np.zeros((jobs, 1))])
    constraints = [optimize.LinearConstraint(loads, ub=0), optimize.LinearConstraint(once, 1, 1)]
    return {"c": np.r_[np.zeros(etc.size), 1], "constraints": constraints}, unit


def lp_bound(etc, slots=1):
    programme, unit = assignment_programme(etc, slots)
    return optimize.milp(**programme).fun * unit
