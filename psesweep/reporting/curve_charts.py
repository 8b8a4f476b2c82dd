"""The numbers for the page's overlaid curves, in the columns that `explorer` describes.

A long curve is cut into equal runs of rows, of which each keeps its first row and the rows of each
column's least and greatest value. So a peak survives, which taking every nth row would miss.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from psesweep.model.arrays import Floats, Ints
from psesweep.model.curves import ROW, Curve
from psesweep.model.record import JobRecord, StudyRecord
from psesweep.reporting import explorer
from psesweep.reporting.figures import label
from psesweep.reporting.numbers import as_floats, suits_log_scale
from psesweep.reporting.results_section import charted_jobs, design_of, parameters_of
from psesweep.tables import own_name
from psesweep.tables.curves import INDEX

MOST_CURVES = 6
_MOST_JOBS = 200
_MOST_COLUMNS = 12
_MOST_NUMBERS = 200_000
_FEWEST_ROWS, _MOST_ROWS = 30, 2000
_LOG_RATIO = 1000
_COUNTERS = (ROW, INDEX)


@dataclass(frozen=True)
class CurveChart:
    name: str
    data: Mapping[str, Any]
    caption: str


def jobs_to_draw(record: StudyRecord) -> list[JobRecord]:
    jobs = [job for job in charted_jobs(record) if job]
    return [jobs[place] for place in explorer.some_of(len(jobs), _MOST_JOBS)]


def curve_chart(
    record: StudyRecord, name: str, curves: Iterable[tuple[JobRecord, Curve]], charts: int = 1
) -> CurveChart | None:
    """`curves` are those of `jobs_to_draw`. The page has room for so many `charts`."""
    total = sum(job is not None for job in charted_jobs(record))
    room = _MOST_NUMBERS // charts // max(1, min(total, _MOST_JOBS))
    jobs, tables, thinned, too_wide = [], [], False, False
    for job, curve in curves:
        numeric = ((n, v) for n, cells in curve.items() if np.isfinite(v := as_floats(cells)).any())
        if table := dict(islice(numeric, _MOST_COLUMNS)):
            if len(table) == 1:  # it needs something to be drawn against
                table[own_name(ROW, table)] = np.arange(1.0, len(*table.values()) + 1)
            values = np.array(list(table.values()))
            rows = _kept_rows(values, min(max(room // len(table), _FEWEST_ROWS), _MOST_ROWS))
            thinned |= len(rows) < values.shape[1]
            too_wide |= next(numeric, None) is not None
            jobs.append(job)
            tables.append({name: column[rows] for name, column in table.items()})
    if not jobs:
        return None
    caption = "Each line is a job."
    if total > _MOST_JOBS:
        caption += f" They are a random {len(jobs)} of {total:,}."
    caption += " Long curves are thinned, keeping their peaks." * thinned
    caption += f" Only the first {_MOST_COLUMNS} columns are on offer." * too_wide
    return CurveChart(name, _data(record, jobs, tables), caption)


def _data(
    record: StudyRecord, jobs: Sequence[JobRecord], tables: Sequence[dict[str, Floats]]
) -> dict[str, Any]:
    names = list(dict.fromkeys(name for table in tables for name in table))[:_MOST_COLUMNS]
    parameters = parameters_of(jobs)
    design = design_of(parameters, record.derived, len(jobs))
    factors = explorer.offered_factors(design, design.factors, parameters)
    everyone = np.arange(len(jobs))
    measured = [name for name in names if name not in _COUNTERS]
    x, y = (measured if len(measured) > 1 else sorted(names, key=measured.__contains__))[:2]
    return {
        "ids": [job.id[:8] for job in jobs],
        "parameters": [
            explorer.parameter_column(f, everyone, f in design.factors) for f in factors
        ],
        "columns": [_column(name, [table.get(name) for table in tables]) for name in names],
        "choice": {"x": names.index(x), "y": names.index(y), "colour": 0 if factors else None},
    }


def _column(name: str, curves: Sequence[Floats | None]) -> explorer.Column:
    """Its values are a list for each job."""
    every = np.concatenate([values for values in curves if values is not None])
    return {
        "name": label(name, 60),
        "log": suits_log_scale(every[np.isfinite(every)], _LOG_RATIO),
        "values": [[] if values is None else explorer.rounded(values) for values in curves],
    }


def _kept_rows(values: Floats, most: int) -> Ints:
    """About `most` rows of (columns, rows). Early ones lie closer, for a logarithmic axis."""
    count = values.shape[1]
    if count <= most:
        return np.arange(count)
    # A column that only rises or falls has its extremes at the ends of a run, and costs nothing.
    steps = np.diff(values)
    turning = values[~((steps >= 0).all(axis=1) | (steps <= 0).all(axis=1))]
    runs = max(1, most * 7 // 8 // (1 + 2 * len(turning)))
    length = -(-count // runs)
    starts = np.arange(0, count, length)
    kept = [starts, np.geomspace(1, count, most // 8).round().astype(np.int64) - 1]
    for column in turning:
        by_run = np.pad(column, (0, -count % length), constant_values=np.nan).reshape(-1, length)
        kept.append(starts + np.nan_to_num(by_run, nan=np.inf).argmin(axis=1))
        kept.append(starts + np.nan_to_num(by_run, nan=-np.inf).argmax(axis=1))
    return np.unique(np.concatenate(kept))
