"""A sweep's jobs, held by column so that a million of them stay small."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psesweep.model.arrays import Bools, Floats, Ints
from psesweep.model.stages import Link, StageRows
from psesweep.model.sweep import MAIN

REQUESTS = ("cpus", "gpus", "memory")
"""What the command, `templates` and `environment` may name beside a job's values."""


class StoredJob(NamedTuple):
    """One job by itself, as a study keeps it."""

    id: str
    parameters: Mapping[str, str]
    replicate: int
    seed: int
    stage: str = MAIN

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
    stages: Sequence[StageRows] = ()
    """With several, the main one's rows come first, and a job's other parameters are blank."""
    links: Sequence[Link] = ()

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def row_of(self) -> Mapping[str, int]:
        return {job: row for row, job in enumerate(self.ids)}

    def point(self, row: int) -> dict[str, str]:
        """One job's parameters."""
        if stage := self.stage_of(row):
            return {name: self.parameters[name][row] for name in stage.parameters}
        return {name: column[row] for name, column in self.parameters.items()}

    def stage_of(self, row: int) -> StageRows | None:
        for stage in self.stages:
            if stage.rows.start <= row < stage.rows.stop:
                return stage
        return None

    def stage_name(self, row: int) -> str:
        return stage.name if (stage := self.stage_of(row)) else MAIN

    def rows_of(self, name: str) -> range:
        return next((s.rows for s in self.stages if s.name == name), range(len(self)))

    def in_stages(self, test: Callable[[StageRows], bool]) -> Bools:
        """(jobs,) All of them, if there is only the main stage."""
        mask = np.ones(len(self), dtype=bool)
        for stage in self.stages:
            mask[stage.rows.start : stage.rows.stop] = test(stage)
        return mask

    def job(self, row: int) -> StoredJob:
        point, stage = self.point(row), self.stage_name(row)
        return StoredJob(self.ids[row], point, self.replicate[row], self.seed[row], stage)

    def values(self, row: int) -> dict[str, str]:
        return self.job(row).values()

    def requests(self, row: int, memory: int = 0) -> dict[str, str]:
        """Without an attempt's `memory`, a fixed amount stands in: more is no other job."""
        amounts = self.cpus[row], self.gpus[row], memory or 1024
        return dict(zip(REQUESTS, map(str, amounts), strict=True))
