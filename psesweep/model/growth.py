"""How a sweep adds to its own jobs, given what has finished."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from psesweep.model.precision import Precision
from psesweep.model.sweep import Source


class AddedJob(NamedTuple):
    point: Mapping[str, str]
    """Without the derived parameters."""
    replicate: int


@dataclass(frozen=True)
class SearchGoal:
    objective: Source
    maximize: bool
    runs: int
    at_once: int | None
    seed: int


@dataclass(frozen=True)
class Growth:
    replicates: int = 1
    """That every point gets."""
    search: SearchGoal | None = None
    until: Source | None = None
    """The result whose mean decides on more replicates."""
    precision: Precision | None = None

    @property
    def adaptive(self) -> bool:
        return bool(self.search or self.until)
