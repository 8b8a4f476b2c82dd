"""How well a point's mean must be known, for adaptive replicates."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Precision:
    within: float
    """The largest half-width of the mean's 95% interval."""
    relative: bool
    """Whether `within` is a share of the mean, so that 2% is 0.02."""
    min: int
    max: int
    """Bounds on a point's replicates, failed ones included."""
