"""A sweep's jobs, held by column so that a million of them stay small."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from psesweep.model.arrays import Floats, Ints

REQUESTS = ("cpus", "gpus", "memory")
"""What the command, `templates` and `environment` may name beside a job's values."""


class StoredJob(NamedTuple):
    """One job by itself, as a study keeps it."""

    id: str
    parameters: Mapping[str, str]
    replicate: int
    seed: int

    def values(self) -> dict[str, str]:
        """All that a template or expression may name. The user's names win over ours."""
        ours = {"id": self.id, "replicate": str(self.replicate), "seed": str(self.seed)}
        return {**ours, **self.parameters}


@dataclass(frozen=True, eq=False)
class Jobs:
    """Jobs in sweep order. Every column has one entry a job, and a job's place is its `row`."""

    ids: Sequence[str]
    parameters: Mapping[str, Sequence[str]]
    """Each parameter, derived ones too, as the exact text that the job receives."""
    replicate: Sequence[int]
    seed: Sequence[int]
    priority: Floats
    estimate: Floats
    """The user's hint, in seconds at speed 1; NaN without one."""
    cpus: Ints
    gpus: Ints
    memory: Ints
    """MiB; 0 leaves it to the site, as for `disk` and `max_runtime`."""
    disk: Ints
    max_runtime: Floats
    min_availability: Floats
    derived: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def row_of(self) -> Mapping[str, int]:
        return {job: row for row, job in enumerate(self.ids)}

    def point(self, row: int) -> dict[str, str]:
        """One job's parameters."""
        return {name: column[row] for name, column in self.parameters.items()}

    def job(self, row: int) -> StoredJob:
        return StoredJob(self.ids[row], self.point(row), self.replicate[row], self.seed[row])

    def values(self, row: int) -> dict[str, str]:
        return self.job(row).values()

    def requests(self, row: int, memory: int = 0) -> dict[str, str]:
        """Without an attempt's `memory`, a fixed amount stands in: more is no other job."""
        amounts = self.cpus[row], self.gpus[row], memory or 1024
        return dict(zip(REQUESTS, map(str, amounts), strict=True))
