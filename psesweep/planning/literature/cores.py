"""The state of several plans that are being built side by side, a job at a time."""

import numpy as np

from psesweep.model.arrays import Floats, Ints
from psesweep.planning.workload import Workload


class Cores:
    """When each pool's cores come free. It books jobs as the evaluator's timetable does."""

    def __init__(self, workload: Workload, plans: int) -> None:
        self.workload = workload
        self.plan = np.arange(plans)
        reachable = workload.ready[:, : workload.width.sum()]
        self._ready = np.repeat(reachable[None], plans, axis=0)
        self._narrow = workload.width.max() == 1

    @property
    def ready(self) -> Floats:
        """(plans, pools, cores), soonest first and padded with infinity."""
        return self._ready

    def starts(self, job: Ints) -> Floats:
        """(plans, choices, pools) when each of the (plans, choices) jobs could start."""
        if self._narrow:
            free = self.ready[:, None, :, 0]
        else:
            free = self.ready[self.plan[:, None], :, self.workload.width[job] - 1]
        return np.maximum(free, self.workload.release[job][..., None])

    def book(self, job: Ints, pool: Ints) -> Floats:
        """Add one job to each plan, and return when it ends. All three are (plans,)."""
        free, width = self._ready[self.plan, pool], self.workload.width[job]
        start = np.maximum(free[self.plan, width - 1], self.workload.release[job])
        end: Floats = start + self.workload.etc[job, pool]
        if self._narrow:
            free[:, 0] = end
        else:
            np.copyto(free, end[:, None], where=np.arange(free.shape[1]) < width[:, None])
        free.sort(kind="stable")  # Takes linear time on rows that are all but sorted.
        self._ready[self.plan, pool] = free
        return end
