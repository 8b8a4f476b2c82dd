"""How many replicates a point needs for its mean to be known well enough.

This is sequential estimation to a fixed width (Chow and Robbins, 1965), with two safeguards.

- A rule that stops as soon as Student's interval is narrow stops most often when the spread so far
  is too small by chance, and that interval then misses too often. So the rule takes the standard
  deviation at an upper confidence bound, and looks only after each round.
- Quick replicates finish first, and their values may differ from those of slow ones. So nothing is
  decided while a replicate is pending, and the count depends on the values alone.
"""

import math
from collections.abc import Sequence

from psesweep.analysis.tuning import DEFAULT_TUNING, AnalysisTuning
from psesweep.model.precision import Precision

_QUANTILE = 0.975


def replicates_wanted(
    values: Sequence[float],
    pending: int,
    failed: int,
    precision: Precision,
    tuning: AnalysisTuning = DEFAULT_TUNING,
) -> int:
    """How many replicates the point should have by now, with those that it has.

    A value that is not finite counts as failed. Failed replicates are made up for, within `max`,
    unless none has succeeded.
    """
    present = len(values) + pending + failed
    if present < precision.min:
        return precision.min
    known = [value for value in values if math.isfinite(value)]
    if pending or not known or present >= precision.max:
        return present
    needed = _needed(known, precision, tuning) if len(known) >= precision.min else precision.min
    return min(present + needed - len(known), precision.max)


def half_width(values: Sequence[float]) -> float | None:
    """Of Student's 95% interval for the mean of the finite values. None for fewer than two."""
    from scipy.special import stdtrit

    known = [value for value in values if math.isfinite(value)]
    if len(known) < 2:
        return None
    return float(stdtrit(len(known) - 1, _QUANTILE)) * _deviation(known) / math.sqrt(len(known))


def is_precise(values: Sequence[float], precision: Precision) -> bool:
    """Whether the interval is as narrow as asked. At `max` it may not be."""
    known = [value for value in values if math.isfinite(value)]
    width = half_width(known)
    return width is not None and width <= _tolerance(known, precision)


def _needed(known: Sequence[float], precision: Precision, tuning: AnalysisTuning) -> int:
    """The number of values after the next round, which is the present one if that is enough."""
    from scipy.special import chdtri

    count, width, tolerance = len(known), half_width(known) or 0.0, _tolerance(known, precision)
    caution = math.sqrt((count - 1) / chdtri(count - 1, tuning.spread_confidence))
    if width * caution <= tolerance:
        return count
    excess = width / tolerance if tolerance else math.inf
    growth = min(tuning.most_growth, max(tuning.least_growth, excess * excess))
    return math.ceil(count * growth)


def _tolerance(known: Sequence[float], precision: Precision) -> float:
    return precision.within * (abs(_mean(known)) if precision.relative else 1)


def _mean(known: Sequence[float]) -> float:
    """Summing from the first keeps the mean of equal values exact."""
    return known[0] + sum((value - known[0]) / len(known) for value in known)


def _deviation(known: Sequence[float]) -> float:
    mean = _mean(known)
    return math.hypot(*(value - mean for value in known)) / math.sqrt(len(known) - 1)
