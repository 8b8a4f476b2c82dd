"""The numbers for the charts that the page draws itself, on axes that the reader chooses.

A column is a mapping with a `name`, its `values`, and whether a `log` scale suits them. A parameter
that is text has `labels`, of which its values are the indices. `templates/report/*.js` read this.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from psesweep.model.arrays import Floats, Ints
from psesweep.reporting.axes import level_label
from psesweep.reporting.factors import Design, Factor, as_factor
from psesweep.reporting.figures import label
from psesweep.reporting.heat_map import heat_map_axes
from psesweep.reporting.numbers import digits_to_tell_apart
from psesweep.reporting.response import Response, group_means
from psesweep.reporting.summary import student_t
from psesweep.reporting.trends import line_layout

Column = dict[str, Any]

_MOST_NUMBERS = 360_000
_MOST_PARAMETERS = 40
_MOST_EXACT_LEVELS = 1000
_FREEDOMS_LISTED = 200


@dataclass(frozen=True)
class Explorer:
    data: Mapping[str, Any]
    points: int
    drawn: int
    """Fewer than `points` where they would make the page too large."""


def build_explorer(
    responses: Sequence[Response], ranked: Sequence[Factor], parameters: Mapping[str, Sequence[str]]
) -> Explorer:
    """One row a point. The charts open on the first response, whose factors are `ranked`."""
    design = responses[0].design
    first_rows = np.unique(design.point, return_index=True)[1]
    points = np.flatnonzero(np.bincount(design.point[np.concatenate([r.rows for r in responses])]))
    factors = offered_factors(design, ranked, parameters)
    room = _MOST_NUMBERS // (len(factors) + sum(3 if r.replicated else 1 for r in responses))
    drawn = points[some_of(len(points), room)]
    along, series, facet = line_layout(ranked)
    across, up = heat_map_axes(ranked) or (None, None)
    choice = {"x": along, "colour": series, "panels": facet, "across": across, "up": up}
    data = {
        "parameters": [parameter_column(f, first_rows[drawn], f in ranked) for f in factors],
        "results": [_result_column(response, drawn) for response in responses],
        "choice": {key: factors.index(f) if f in factors else None for key, f in choice.items()},
        "t": [round(student_t(freedom), 4) for freedom in range(1, _FREEDOMS_LISTED + 1)],
    }
    return Explorer(data, len(points), len(drawn))


def offered_factors(
    design: Design, first: Sequence[Factor], parameters: Mapping[str, Sequence[str]]
) -> list[Factor]:
    """Also the zipped and derived parameters, unless they differ between replicates."""
    _, first_rows, point = np.unique(design.point, return_index=True, return_inverse=True)
    factors, named = list(first), {factor.name for factor in first}
    for name, cells in parameters.items():
        if name not in named and len(factors) < _MOST_PARAMETERS:
            factor = as_factor(name, cells)
            if len(factor.places) > 1 and (factor.level[first_rows][point] == factor.level).all():
                factors.append(factor)
    return factors[:_MOST_PARAMETERS]


def some_of(count: int, most: int) -> Ints:
    """Indices in order, the same each time. Equal steps could hit one level of a grid only."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def parameter_column(factor: Factor, rows: Ints, swept: bool) -> Column:
    """`swept` if it varies by itself, and does not follow from other parameters."""
    column: Column = {"name": label(factor.name, 60), "log": factor.log, "swept": swept}
    if factor.numeric:
        values = factor.places[factor.level[rows]]
        many = len(factor.places) > _MOST_EXACT_LEVELS
        column["values"] = rounded(values) if many else values.tolist()
        return column | {"scattered": factor.scattered or (many and not swept)}
    levels, index = np.unique(factor.level[rows], return_inverse=True)
    labels = [level_label(factor, level, 40) for level in levels]
    return column | {"values": index.tolist(), "labels": labels}


def rounded(values: Floats) -> list[float | None]:
    """To the digits that a chart can show. None is for what is not finite."""
    known = values[np.isfinite(values)]
    digits = digits_to_tell_apart(known) + 3 if len(known) else 1
    return [float(f"{v:.{digits}g}") if v - v == 0 else None for v in values.tolist()]


def _result_column(response: Response, points: Ints) -> Column:
    """Each point's arithmetic mean, as in `--summary`, with its replicates' count and spread."""
    group, groups = response.design.point[response.rows], response.design.point.max() + 1
    means = group_means(group, response.values, groups)
    column: Column = {"name": label(response.name, 60), "log": response.log, "scattered": True}
    column["values"] = rounded(means[points])
    if response.replicated:
        counts = np.bincount(group, minlength=groups)
        squares = np.bincount(group, (response.values - means[group]) ** 2, groups)
        deviations = np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan))
        column |= {"counts": counts[points].tolist(), "deviations": rounded(deviations[points])}
    return column
