"""What every planner takes and gives."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from numpy.random import Generator

from psesweep.planning.evaluator import Assignment, Evaluator


@dataclass(frozen=True)
class Stop:
    """When a search ends: at the first of its limits. With no time limit it repeats exactly."""

    seconds: float | None = None
    iterations: int | None = None
    began: float = field(default_factory=time.perf_counter)

    def seconds_left(self) -> float:
        if self.seconds is None:
            return math.inf
        return self.seconds - (time.perf_counter() - self.began)

    def out_of_time(self) -> bool:
        return self.seconds_left() <= 0

    def __iter__(self) -> Iterator[float]:
        """Yield before each iteration the share of the search that has passed, from 0 to 1."""
        for done in itertools.count():
            if done == self.iterations or self.out_of_time():
                return
            by_time = 1 - self.seconds_left() / self.seconds if self.seconds else 0.0
            yield max(by_time, done / self.iterations if self.iterations else 0.0)


Planner = Callable[[Evaluator, Stop, Generator], Assignment]
"""Gets at least one job, and puts each on a pool where the workload's ETC is finite."""
