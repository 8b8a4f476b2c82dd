"""Our jobs in the simulated schedd, in the order in which it offers them to each pool."""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from psesweep.backends.simulated.machines import Machines
from psesweep.model.attempts import AttemptKey, Placement


class Saved(NamedTuple):
    """What a job's checkpoint holds."""

    share: float = 0.0
    seconds: float = 0.0


@dataclass(eq=False)
class SimulatedJob:
    """One place in the queue: a lone attempt, or a bundle."""

    keys: list[AttemptKey]
    number: int
    width: int
    placement: Placement
    placeholder: bool
    version: int = 0
    """Grows at each change, which outdates the alarms and the places in line made before."""
    pool: str | None = None
    machine: int = 0
    started: float = 0.0
    claimed: float = 0.0
    """When the negotiator gave us its slot."""
    held: bool = False
    resumed: Saved = Saved()  # noqa: RUF009
    saved: Saved = Saved()  # noqa: RUF009


_Place = tuple[int, int, int, SimulatedJob]


class Queue:
    def __init__(self) -> None:
        self._lines: dict[str, dict[int, list[_Place]]] = defaultdict(lambda: defaultdict(list))
        """For each pool and job width, a heap of the jobs that may go there."""

    def line_up(self, job: SimulatedJob) -> None:
        job.version += 1
        place = (-job.placement.rank, job.number, job.version, job)
        for pool in job.placement.pools:
            heapq.heappush(self._lines[pool][job.width], place)

    def first(self, pools: Iterable[Machines]) -> SimulatedJob | None:
        """Of those that one of these pools can start now."""
        heads = [
            head
            for pool in pools
            if pool.open_to_us
            for width, line in self._lines[pool.pool.name].items()
            if width <= pool.open_to_us and (head := _first_fitting(line, pool))
        ]
        return min(heads, key=lambda place: place[:2])[3] if heads else None


def fits(job: SimulatedJob, pool: Machines) -> bool:
    open_to_it = job.width <= pool.open_to_us
    return open_to_it and pool.with_room(job.width, job.placement.avoid) is not None


def _first_fitting(line: list[_Place], pool: Machines) -> _Place | None:
    while line and line[0][2] != line[0][3].version:
        heapq.heappop(line)
    if line and fits(line[0][3], pool):
        return line[0]
    waiting = (place for place in sorted(line) if place[2] == place[3].version)
    return next((place for place in waiting if fits(place[3], pool)), None)
