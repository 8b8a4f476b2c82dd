"""Which parameters matter most: an analysis of a result's variance into main effects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from psesweep.model.arrays import Ints
from psesweep.reporting.factors import Factor
from psesweep.reporting.response import Response, group_means

_BACKFITTING_ROUNDS = 30
_SETTLED = 1e-4


@dataclass(frozen=True)
class Importance:
    """Shares of a result's variance."""

    shares: Sequence[tuple[Factor, float]]
    """What each parameter explains on its own, largest first."""
    noise: float
    """What differs between replicates."""
    exact: bool
    """Every combination of levels has a result, so no parameter stands in for another."""

    @property
    def rest(self) -> float:
        return max(0.0, 1 - self.noise - sum(share for _, share in self.shares))


def importance(response: Response) -> Importance:
    """The variance of each parameter's term in an additive model, less what chance would give it.

    On a full grid without noise these are the first-order Sobol indices.
    """
    factors, points = response.design.factors, len(response.point_rows)
    levels = [_levels(response, factor) for factor in factors]
    exact = math.prod(_count(level) for level in levels) == points
    noise_in_means = response.noise * float((1 / response.replicates).mean())
    if exact:
        variances = _main_effects(response, levels, noise_in_means)
    else:
        variances = _estimated_effects(response, levels)
    total = float(response.point_means.var()) + response.noise - noise_in_means
    noise = min(response.noise / total, 1.0)
    # Where parameters are correlated, their terms can cancel and so add up to more than the whole.
    scale = (1 - noise) / max(sum(variances), total * (1 - noise), math.ulp(total))
    shares = [(f, variance * scale) for f, variance in zip(factors, variances, strict=True)]
    return Importance(sorted(shares, key=lambda pair: -pair[1]), noise, exact)


def _estimated_effects(response: Response, levels: Sequence[Ints]) -> list[float]:
    """Without a full grid, levels need several points each, and interactions count as error."""
    points = len(response.point_rows)
    levels = [
        _levels(response, factor.binned(response.bins))
        if factor.scattered or _count(level) > points / 3
        else level
        for factor, level in zip(response.design.factors, levels, strict=True)
    ]
    if sum(_count(level) - 1 for level in levels) < points * 2 / 3:
        return _main_effects(response, levels)
    return [_main_effects(response, [level])[0] for level in levels]


def _main_effects(
    response: Response, levels: Sequence[Ints], error: float | None = None
) -> list[float]:
    """Fit one term a factor by backfitting. `error` is a point's variance, if it is known."""
    residual = response.point_means - response.point_means.mean()
    points = len(residual)
    terms = np.zeros((len(levels), points))
    for _ in range(_BACKFITTING_ROUNDS):
        unexplained = residual @ residual
        for term, level in zip(terms, levels, strict=True):
            step = group_means(level, residual, _count(level))[level]
            term += step
            residual -= step
        if residual @ residual >= (1 - _SETTLED) * unexplained:
            break
    freedoms = np.array([_count(level) - 1 for level in levels])
    if error is None:
        spare = points - 1 - freedoms.sum()
        if spare < 1:
            return [0.0] * len(levels)
        error = residual @ residual / spare
    return list(np.maximum(0, terms.var(axis=1) - freedoms * error / points))


def _levels(response: Response, factor: Factor) -> Ints:
    """(points,) counting only the levels that have a result."""
    level = factor.level[response.point_rows]
    renumbered: Ints = np.cumsum(np.bincount(level) > 0) - 1
    return renumbered[level]


def _count(level: Ints) -> int:
    return int(level.max()) + 1
