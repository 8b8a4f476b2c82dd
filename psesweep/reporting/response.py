"""One numeric result, and its means and spreads over groups of jobs."""

import math
from functools import cached_property

import numpy as np

from psesweep.model.arrays import Floats, Ints
from psesweep.reporting.factors import Design
from psesweep.reporting.numbers import suits_log_scale

_LOG_RATIO = 50


def group_means(group: Ints, values: Floats, groups: int) -> Floats:
    """(groups,) NaN where a group is empty."""
    with np.errstate(invalid="ignore"):
        return np.bincount(group, values, groups) / np.bincount(group, minlength=groups)


class Response:
    """A numeric result, over the jobs that have it.

    One that spans orders of magnitude is analysed by its logarithm, so its means are geometric.
    """

    def __init__(self, name: str, column: Floats, design: Design) -> None:
        """`column` is (jobs,), with NaN where there is no result."""
        self.name = name
        self.design = design
        self.rows = np.flatnonzero(np.isfinite(column))
        self.values = column[self.rows]
        self.log = suits_log_scale(self.values, _LOG_RATIO)
        self.scaled: Floats = np.log10(self.values) if self.log else self.values
        _, first, self.point, self.replicates = np.unique(
            design.point[self.rows], return_index=True, return_inverse=True, return_counts=True
        )
        self.point_rows = self.rows[first]
        self.point_means = group_means(self.point, self.scaled, len(first))

    def unscaled(self, scaled: Floats) -> Floats:
        return 10**scaled if self.log else scaled

    @property
    def replicated(self) -> bool:
        return len(self.point_rows) < len(self.rows)

    @property
    def bins(self) -> int:
        """Into how many ranges these points can split a sampled parameter."""
        return min(round(math.cbrt(len(self.point_rows))) + 1, 16)

    def means(self, group: Ints, groups: int) -> Floats:
        """(groups,) scaled means, in which each point counts once. `group` is (jobs,)."""
        return group_means(group[self.point_rows], self.point_means, groups)

    def spreads(self, group: Ints, groups: int) -> Floats:
        """(groups,) the scaled standard deviation between replicates, pooled over the points."""
        squares = np.bincount(group[self.rows], self._residuals**2, groups)
        freedom = np.bincount(group[self.point_rows], self.replicates - 1, groups)
        return np.sqrt(squares / np.where(freedom > 0, freedom, np.nan))

    @cached_property
    def noise(self) -> float:
        """The variance between replicates, pooled over all points."""
        return float((self._residuals**2).sum() / max(len(self.rows) - len(self.point_rows), 1))

    @cached_property
    def _residuals(self) -> Floats:
        return self.scaled - self.point_means[self.point]
