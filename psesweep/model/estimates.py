"""What psesweep believes about runtimes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from psesweep.model.arrays import Floats


@dataclass(frozen=True)
class History:
    """Runtimes measured outside the present jobs, one entry a run."""

    parameters: Mapping[str, Sequence[str]]
    pool: Sequence[str]
    seconds: Sequence[float]


@dataclass(frozen=True, eq=False)
class Runtimes:
    """Lognormal beliefs about some jobs. The arrays are (jobs, pools)."""

    seconds: Floats
    """The median."""
    sigma: Floats
    """The standard deviation of the logarithm."""
    noise: float
    """The part of `sigma` that is each job's own, and so evens out over many."""


@dataclass(frozen=True)
class Trail:
    """Lasting pheromone for one job class on one pool."""

    job_class: str
    pool: str
    pheromone: float
    weight: float
    """How much evidence stands behind it."""
    updated: float
    """When it was last laid, in Unix time."""


@dataclass(frozen=True)
class Forecast:
    """Seconds until the sweep ends, with an 80% interval."""

    seconds: float
    low: float
    high: float
