"""A chart of a result over two parameters."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.colors import LogNorm, Normalize

from psesweep.model.arrays import Floats
from psesweep.reporting import figures
from psesweep.reporting.axes import show_cells, show_factor
from psesweep.reporting.chart import Chart
from psesweep.reporting.factors import FEW_LEVELS, Factor
from psesweep.reporting.numbers import digits_to_tell_apart, short_number
from psesweep.reporting.response import Response
from psesweep.reporting.trends import averaging

_MOST_CELLS_A_SIDE = 100
_MOST_DOTS = 2000
_ACROSS_INCHES, _UP_INCHES = 3.9, 2.8


def heat_map_axes(ranked: Sequence[Factor]) -> tuple[Factor, Factor] | None:
    """The two foremost parameters: across, and up."""
    usable = [f for f in ranked if f.numeric or len(f.places) <= _MOST_CELLS_A_SIDE]
    if len(usable) < 2:
        return None
    across, up = sorted(usable[:2], key=lambda factor: (not factor.numeric, -len(factor.places)))
    return across, up


def heat_map(response: Response, ranked: Sequence[Factor]) -> Chart | None:
    """Cells for a grid, and coloured dots for a small sample."""
    if not (pair := heat_map_axes(ranked)):
        return None
    across, up = pair
    [axes] = figures.panels(figures.PAGE_INCHES / 2, 3.4)
    if across.scattered and up.scattered and len(response.point_rows) <= _MOST_DOTS:
        drawn = _draw_dots(axes, response, across, up)
        caption = f"One dot for each point of the sweep. {averaging(response, [])}"
    else:
        drawn = _draw_cells(axes, response, _coarse(across, response), _coarse(up, response))
        caption = averaging(response, [f.name for f in ranked if f not in (across, up)])
        if np.ma.is_masked(drawn.get_array()):
            caption += " Blank cells have no result."
    bar = axes.figure.colorbar(drawn, ax=axes, label=figures.label(response.name), aspect=25)
    bar.ax.spines[:].set_visible(False)
    if isinstance(drawn.norm, LogNorm):
        figures.log_ticks(bar.ax.yaxis, np.ptp(np.log10(bar.ax.get_ylim())))
    else:
        figures.plain_ticks(bar.ax.yaxis, np.array(bar.ax.get_ylim()))
    return Chart(f"{response.name} over {across.name} and {up.name}", figures.svg(axes), caption)


def _coarse(factor: Factor, response: Response) -> Factor:
    return factor.binned(response.bins * 3 // 2 if factor.scattered else _MOST_CELLS_A_SIDE)


def _norm(response: Response, values: Floats) -> Normalize:
    """Averaging can leave too narrow a range for a logarithmic scale's ticks."""
    return LogNorm() if response.log and np.nanmax(values) > 5 * np.nanmin(values) else Normalize()


def _draw_dots(axes: Axes, response: Response, across: Factor, up: Factor) -> Collection:
    x, y = (factor.places[factor.level[response.point_rows]] for factor in (across, up))
    values = response.unscaled(response.point_means)
    show_factor(axes, across, _ACROSS_INCHES)
    show_factor(axes, up, _UP_INCHES, vertical=True)
    size = np.clip(8000 / len(values), 12, 60)
    return axes.scatter(
        x, y, size, values, norm=_norm(response, values), linewidths=0, rasterized=len(x) > 150
    )


def _draw_cells(axes: Axes, response: Response, across: Factor, up: Factor) -> Collection:
    rows, columns = len(up.places), len(across.places)
    means = response.means(up.level * columns + across.level, rows * columns)
    values = response.unscaled(means).reshape(rows, columns)
    small = values.size <= 150
    cells = axes.pcolormesh(
        show_cells(axes, across, _ACROSS_INCHES),
        show_cells(axes, up, _UP_INCHES, vertical=True),
        values,
        norm=_norm(response, values),
        edgecolors="white" if small else "none",
        linewidth=0.5,
        rasterized=not small,
    )
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if max(rows, columns) <= FEW_LEVELS and not (across.scattered or up.scattered):
        _write_values(axes, values, cells)
    return cells


def _write_values(axes: Axes, values: Floats, cells: Collection) -> None:
    """Each cell's number, if all of them fit."""
    known = np.isfinite(values)
    digits = digits_to_tell_apart(values[known])
    texts = [short_number(value, digits) for value in values[known]]
    if (max(map(len, texts)) + 1) * values.shape[1] > 15 * _ACROSS_INCHES:
        return
    shades = np.asarray(cells.norm(values[known]))
    for (row, column), text, shade in zip(np.argwhere(known), texts, shades, strict=True):
        colour = "white" if shade < 0.6 else "black"
        axes.text(column, row, text, ha="center", va="center", size=8, color=colour)
