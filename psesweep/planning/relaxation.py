"""Pool prices and the lower bound, from the relaxation in which a job may be split."""

from dataclasses import dataclass

import numpy as np

from psesweep.model.arrays import Floats
from psesweep.planning.workload import Workload


@dataclass(frozen=True, eq=False)
class Relaxation:
    price: Floats
    """(pools,) the worth of a core-second."""
    bound: float


def relax(workload: Workload) -> Relaxation:
    price = np.ones(workload.pools)
    if not workload.jobs:
        return Relaxation(price, 0.0)
    work = workload.work
    slots = np.maximum(workload.slots, 1)
    best = Relaxation(price, 0.0)
    for step in range(40):
        pool = (work * price).argmin(axis=1)
        load = np.bincount(pool, work[np.arange(len(work)), pool], workload.pools)
        bound = float(load @ price / (slots @ price))
        if bound >= best.bound:
            best = Relaxation(price, bound)
        price = price * np.exp(np.clip(load / slots / (bound or 1) - 1, -1, 1) * 0.5 * 0.9**step)
    return Relaxation(best.price, max(best.bound, float(workload.earliest_end.min(axis=1).max())))
