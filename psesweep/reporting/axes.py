"""Scales, ticks and titles for the axes on which parameters and results are drawn."""

import textwrap
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from psesweep.model.arrays import Floats, Ints
from psesweep.reporting.factors import FEW_LEVELS, Factor
from psesweep.reporting.figures import label, log_ticks, plain_ticks
from psesweep.reporting.numbers import digits_to_tell_apart, short_number
from psesweep.reporting.response import Response

_CHARACTERS_AN_INCH = 11
_LONGEST_NUMBER = 7
_SIDE_CHARACTERS = 16


def spread_evenly(count: int, most: int) -> Ints:
    """At most `most` of the indices below `count`, at equal steps."""
    return np.arange(0, count, -(-count // most))


def level_label(factor: Factor, level: int, limit: int = 18) -> str:
    """As the user spelt it, unless it is a long number."""
    text = factor.labels[level]
    if factor.numeric and len(text) > _LONGEST_NUMBER:
        return short_number(factor.places[level], digits_to_tell_apart(factor.places))
    return label(text, limit)


def show_response(axes: Axes, response: Response) -> None:
    if response.log:
        axes.set_yscale("log")
        log_ticks(axes.yaxis, np.ptp(response.scaled))
    else:
        plain_ticks(axes.yaxis, response.values)
    axes.set_ylabel(label(response.name))


def show_factor(axes: Axes, factor: Factor, inches: float, vertical: bool = False) -> None:
    """Lay out one axis, `inches` long, for a factor's places."""
    axis = axes.yaxis if vertical else axes.xaxis
    count = len(factor.places)
    axis.set_label_text(_title(factor, inches))
    if not factor.numeric:
        _tick_levels(axis, factor, inches)
        axes.set(**{"ylim" if vertical else "xlim": (-0.5, count - 0.5)})
        axis.grid(False)
        return
    ticks = max(4, int(1.8 * inches))
    if factor.log:
        axes.set(**{"yscale" if vertical else "xscale": "log"})
        log_ticks(axis, np.log10(factor.places[-1] / factor.places[0]), ticks)
    else:
        axes.locator_params("y" if vertical else "x", nbins=ticks)
    if count <= 8 and not factor.scattered and _levels_fit(factor, inches):
        axis.set_ticks(factor.places, [level_label(factor, level) for level in range(count)])


def show_cells(axes: Axes, factor: Factor, inches: float, vertical: bool = False) -> Floats:
    """Lay out one axis of a heat map, and give the (levels + 1,) edges of its cells.

    A few levels get one labelled unit each. Many lie at their own values.
    """
    if factor.scattered or (factor.numeric and len(factor.places) > FEW_LEVELS):
        show_factor(axes, factor, inches, vertical)
        places = np.log(factor.places) if factor.log else factor.places
        padded = np.pad(places, 1, mode="reflect", reflect_type="odd")
        edges: Floats = (padded[:-1] + padded[1:]) / 2
        return np.exp(edges) if factor.log else edges
    axis = axes.yaxis if vertical else axes.xaxis
    axis.set_label_text(_title(factor, inches))
    _tick_levels(axis, factor, inches)
    return np.linspace(-0.5, len(factor.places) - 0.5, len(factor.places) + 1)


def _title(factor: Factor, inches: float) -> str:
    room = int(inches * _CHARACTERS_AN_INCH) + 4
    return label(factor.title if len(factor.title) <= room else factor.name, room)


def _tick_levels(axis: Axis, factor: Factor, inches: float) -> None:
    levels = spread_evenly(len(factor.places), min(int(inches * 4), 30))
    room = int(inches * _CHARACTERS_AN_INCH / len(levels))
    vertical = axis is axis.axes.yaxis
    width = _SIDE_CHARACTERS if vertical else room + 1
    wrapped = [_wrapped(level_label(factor, level, 36), width) for level in levels]
    labels = [level_label(factor, level) for level in levels]
    if all(wrapped) and len(levels) <= 2 * inches:
        axis.set_ticks(levels, wrapped)
    elif vertical or all(len(left + right) / 2 + 1 <= room for left, right in pairwise(labels)):
        axis.set_ticks(levels, labels)
    else:
        axis.set_ticks(levels, labels, rotation=35, ha="right", rotation_mode="anchor")


def _wrapped(text: str, width: int) -> str:
    """Broken between words, or empty if three lines of this width cannot hold it."""
    lines = textwrap.wrap(text, width, break_long_words=False)
    return "\n".join(lines) if len(lines) <= 3 and max(map(len, lines), default=0) <= width else ""


def _levels_fit(factor: Factor, inches: float) -> bool:
    places = np.log(factor.places) if factor.log else factor.places
    room = inches * _CHARACTERS_AN_INCH * np.diff(places).min() / np.ptp(places)
    return all(len(level_label(factor, level)) < room for level in range(len(places)))
