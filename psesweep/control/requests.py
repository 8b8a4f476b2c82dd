"""What a job's next attempt asks for: more, if it was held for outgrowing its last request."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from psesweep.model.arrays import Bools, Ints
from psesweep.model.attempts import Attempt
from psesweep.model.jobs import Jobs
from psesweep.model.sweep import Caps, Pool
from psesweep.model.wording import duration

_GROWTH = 2
_DEFAULT_CAP = 4
_ASSUMED_MEMORY = 1024
"""What a job with no request of its own is taken to have had."""


@dataclass(frozen=True)
class Requests:
    jobs: Jobs
    pools: Sequence[Pool]
    caps: Caps

    def memory(self, row: int, earlier: Sequence[Attempt]) -> int:
        first = int(self.jobs.memory[row])
        outgrown = [a.memory or _ASSUMED_MEMORY for a in earlier if _outgrew(a, "memory")]
        if not outgrown:
            return first
        return max(first, int(min(_GROWTH * max(outgrown), self._memory_cap(row))))

    def max_runtime(self, row: int, earlier: Sequence[Attempt]) -> float:
        first = float(self.jobs.max_runtime[row])
        outgrown = [a.max_runtime for a in earlier if _outgrew(a, "max_runtime")]
        if not outgrown or not first:
            return first
        cap = self.caps.max_runtime or _DEFAULT_CAP * first
        return max(first, min(_GROWTH * max(outgrown), cap))

    def grown(self, row: int, held: Attempt) -> str | None:
        """The next request, in words; None if it can be no larger."""
        if held.outgrew == "memory":
            memory = self.memory(row, [held])
            return f"{memory:,} MB" if memory > held.memory else None
        seconds = self.max_runtime(row, [held])
        return duration(seconds) if seconds > held.max_runtime else None

    def fit(self, rows: Ints, memory: Ints) -> Bools:
        """(rows, pools): whether some machine of the pool is large enough, as far as is known."""
        jobs = self.jobs
        needs = np.column_stack([jobs.cpus[rows], jobs.gpus[rows], memory, jobs.disk[rows]])
        fits = np.ones((len(rows), len(self.pools)), dtype=bool)
        for column, pool in enumerate(self.pools):
            if pool.sizes:
                fits[:, column] = np.any([(needs <= size).all(axis=1) for size in pool.sizes], 0)
            if pool.slots is not None:
                fits[:, column] &= jobs.cpus[rows] <= pool.slots
        return fits

    def _memory_cap(self, row: int) -> float:
        """Never more than a machine has, or the job would wait for ever."""
        cap = self.caps.memory or _DEFAULT_CAP * (int(self.jobs.memory[row]) or _ASSUMED_MEMORY)
        cpus, gpus = self.jobs.cpus[row], self.jobs.gpus[row]
        usable = [s for pool in self.pools for s in pool.sizes if s.cpus >= cpus and s.gpus >= gpus]
        return min(cap, max((size.memory for size in usable), default=math.inf))


def _outgrew(attempt: Attempt, request: str) -> bool:
    return attempt.outgrew == request and not attempt.bundled
