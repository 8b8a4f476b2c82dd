"""Numbers as a chart needs them: briefly spelt, and on the scale that suits them."""

import math
import re
from collections.abc import Sequence

import numpy as np

from psesweep.model.arrays import Floats
from psesweep.model.table import Cell
from psesweep.reporting.cells import as_float

LARGEST = 1e100
"""Beyond this a value is left off the charts, whose squares and margins would overflow."""


def as_floats(cells: Sequence[Cell]) -> Floats:
    """NaN for each cell that a chart cannot show."""
    numbers = np.array([cell if type(cell) is float else as_float(cell) for cell in cells])
    return np.where(np.abs(numbers) <= LARGEST, numbers, np.nan)


def short_number(value: float, digits: int = 4) -> str:
    """`0.25`, `12,345`, `1.5e-7`."""
    if 1000 <= abs(value) < 1e6 and digits <= len(f"{abs(value):.0f}"):
        return f"{value:,.0f}"
    return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")


def digits_to_tell_apart(values: Floats) -> int:
    """Three significant digits, and more for values that crowd together, as converged ones do."""
    spread = np.ptp(values)
    crowding = math.log10(np.abs(values).max() / spread) if spread else 0
    return min(3 + max(0, int(crowding)), 12)


def suits_log_scale(values: Floats, least_ratio: float) -> bool:
    """Whether the values span `least_ratio`, and their logarithms lie more evenly than they do."""
    ordered = np.unique(values)
    if len(ordered) < 3 or ordered[0] <= 1 / LARGEST or ordered[-1] < least_ratio * ordered[0]:
        return False
    return _unevenness(np.log(ordered)) < _unevenness(ordered)


def _unevenness(ordered: Floats) -> float:
    scaled = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    return float(np.abs(scaled - np.linspace(0, 1, len(ordered))).mean())
