"""When the sweep will end, by sampling: a plan's own makespan trusts every estimate at once."""

from collections.abc import Sequence

import numpy as np

from psesweep.control.progress import remaining
from psesweep.control.rescue import Restart
from psesweep.model.arrays import Floats
from psesweep.model.estimates import Forecast, Running
from psesweep.model.planning import Plan

_SAMPLES = 200
_RISKIEST = 1000
_COMMON = 0.6
"""The share of the model's doubt about one job that holds for all jobs alike."""
_LEAST_COMMON = 0.04


def forecast(
    plan: Plan, sigma: Floats, noise: float, running: Running, restarts: Sequence[Restart]
) -> Forecast:
    """`sigma` is each waiting job's on its planned pool, of which `noise` is the job's own."""
    rng = np.random.default_rng(0)
    common = rng.standard_normal((_SAMPLES, 1))
    ends = np.maximum(
        _waiting_end(plan, sigma, noise, common, rng), _running_end(running, restarts, common, rng)
    )
    low, middle, high = np.quantile(ends, [0.1, 0.5, 0.9]).tolist()
    return Forecast(middle, low, high)


def _waiting_end(
    plan: Plan, sigma: Floats, noise: float, common: Floats, rng: np.random.Generator
) -> Floats:
    """(samples,) Errors before a job's start even out, as slots share the work. Its own do not."""
    if not len(sigma):
        return np.zeros(_SAMPLES)
    length = plan.end - plan.start
    doubt = np.sqrt(np.maximum(sigma**2 - noise**2, 0))
    shared = max(_COMMON * np.average(doubt, weights=length), _LEAST_COMMON)
    own = np.sqrt(np.maximum(sigma**2 - shared**2, 0))
    mean_over_median = np.average(np.exp(own**2 / 2), weights=length)
    risky = np.argsort(plan.start + length * np.exp(2 * own))[-_RISKIEST:]
    luck = np.exp(own[risky] * rng.standard_normal((_SAMPLES, len(risky))))
    ends = plan.start[risky] * mean_over_median + length[risky] * luck
    return np.asarray((ends * np.exp(shared * common)).max(axis=1))


def _running_end(
    running: Running, restarts: Sequence[Restart], common: Floats, rng: np.random.Generator
) -> Floats:
    """(samples,) A job that runs twice ends with the sooner."""
    from scipy.special import ndtr

    own = rng.standard_normal((_SAMPLES, len(running.row)))
    luck = _COMMON * common + np.sqrt(1 - _COMMON**2) * own
    left = remaining(running, ndtr(luck))
    for restart in restarts:
        spread = running.afresh.sigma[restart.index, restart.pools].mean()
        left[:, restart.index] = restart.end * np.exp(spread * luck[:, restart.index])
    rows, job = np.unique(running.row, return_inverse=True)
    by_job = np.full((len(rows), _SAMPLES), np.inf)
    np.minimum.at(by_job, job, left.T)
    return np.asarray(by_job.max(axis=0, initial=0.0))
