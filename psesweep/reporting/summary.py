"""The results table with each group of jobs folded into one row.

The 95% interval of a mean is Student's: t(0.975, n - 1) * s / sqrt(n) to either side, for n values
with the sample standard deviation s.
"""

import math
from collections.abc import Collection, Sequence
from functools import cache

from psesweep.model.table import Cell, Table
from psesweep.reporting.cells import as_float
from psesweep.tables import own_name

REPLICATING = frozenset({"replicate", "seed"})
"""Parameters that replace the generated ones, and so tell replicates apart."""

_STATISTICS = ("mean", "std", "count", "ci95")


def summarise(
    table: Table,
    parameters: Sequence[str],
    derived: Collection[str],
    measures: Sequence[str],
    done: Sequence[bool],
) -> Table:
    """One row a point: its parameters, then each numeric measure's statistics over done jobs."""
    points = _points(table, [n for n in parameters if n not in derived and n not in REPLICATING])
    kept = [
        name
        for name in parameters
        if name not in REPLICATING
        and (name not in derived or _same_within(table.columns[name], points))
    ]
    return _folded(table, kept, points, measures, done)


def fold(table: Table, by: Sequence[str], measures: Sequence[str], done: Sequence[bool]) -> Table:
    """One row for each combination of values in the columns `by`, over all its done jobs."""
    return _folded(table, by, _points(table, by), [m for m in measures if m not in by], done)


@cache
def student_t(freedom: int) -> float:
    """The factor on a standard error that gives half of the 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def _folded(
    table: Table,
    kept: Sequence[str],
    points: Sequence[Sequence[int]],
    measures: Sequence[str],
    done: Sequence[bool],
) -> Table:
    columns: dict[str, Sequence[Cell]] = {
        name: [table.columns[name][rows[0]] for rows in points] for name in kept
    }
    for name in measures:
        cells = table.columns[name]
        numbers = list(map(as_float, cells))
        if all(map(math.isnan, numbers)) and any(isinstance(cell, str) for cell in cells):
            continue
        found = [_statistics([numbers[row] for row in rows if done[row]]) for rows in points]
        for place, statistic in enumerate(_STATISTICS):
            columns[own_name(f"{name}.{statistic}", columns)] = [row[place] for row in found]
    return Table(columns, table.spelt & set(kept))


def _points(table: Table, names: Sequence[str]) -> list[list[int]]:
    """The rows of each point, in sweep order."""
    # No NaN equals another, so each would be a group of its own.
    columns = [[c if c == c else math.nan for c in table.columns[name]] for name in names]
    points: dict[tuple[Cell, ...], list[int]] = {}
    for row in range(len(table)):
        points.setdefault(tuple(column[row] for column in columns), []).append(row)
    return list(points.values())


def _same_within(cells: Sequence[Cell], points: Sequence[Sequence[int]]) -> bool:
    """A parameter that is derived from the seed belongs to no one point."""
    return all(cells[row] == cells[rows[0]] for rows in points for row in rows)


def _statistics(numbers: Sequence[float]) -> tuple[Cell, Cell, int, Cell]:
    """The `_STATISTICS` of the numbers that are known."""
    known = [number for number in numbers if not math.isnan(number)]
    count = len(known)
    if not count:
        return None, None, 0, None
    # Summing from the first keeps the mean of equal values exact, and their deviation zero.
    origin = known[0] if math.isfinite(known[0]) else 0.0
    mean = origin + sum((number - origin) / count for number in known)
    if count == 1:
        return mean, None, 1, None
    deviation = math.hypot(*(number - mean for number in known)) / math.sqrt(count - 1)
    return mean, deviation, count, student_t(count - 1) * deviation / math.sqrt(count)
