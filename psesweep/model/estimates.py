"""What psesweep believes about runtimes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from psesweep.model.arrays import Bools, Floats, Ints
from psesweep.model.attempts import Attempt
from psesweep.model.sweep import Experience

Z80 = 1.2816
"""An 80% interval reaches this many standard deviations to either side."""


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


@dataclass(frozen=True, eq=False)
class Running:
    """Beliefs about the attempts that hold a slot, one entry each. Times are on the slot."""

    attempts: Sequence[Attempt]
    row: Ints
    pool: Ints
    elapsed: Floats
    """With the time in its checkpoint, as this pool would have taken it."""
    kept: Floats
    """The part of `elapsed` that a new start would not have to repeat."""
    expected: Floats
    """The median of the whole run, as all other runs predict it."""
    sigma: Floats
    believed: Floats
    """What the model now expects of another such run, having seen this one last so long."""
    correlation: Floats
    """The share of its lateness, on a log scale, that it would also show on another pool."""
    pool_timed: Bools
    """Whether any job has finished on its pool, in this study or an earlier one."""
    restart: Runtimes
    """To start the job again on each pool."""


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


@dataclass(frozen=True)
class Progress:
    """What the latest review made of a sweep."""

    time: float = 0.0
    forecast: Forecast | None = None
    """From that time."""
    speeds: Mapping[str, float] = field(default_factory=dict)
    """Learned, relative to the slowest pool."""
    work_done: float | None = None
    """The finished share of the predicted work."""
    experience: Mapping[str, Experience] = field(default_factory=dict)
    """Of each pool on which enough jobs have run."""


@dataclass(frozen=True, eq=False)
class Priors:
    """What steering knows before it sees the present attempts."""

    history: History | None = None
    trails: Sequence[Trail] = ()
    input_bytes: Floats | None = None
    """(jobs,)"""
    began: float | None = None
    """A deadline counts from then or, without it, from the first review."""
