"""What all charts share: one look, safe labels, and the way out to SVG."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from psesweep.model.arrays import Floats
from psesweep.model.spelling import visible
from psesweep.reporting.numbers import short_number

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#999933")
INK = "#333b45"
GREY = "#9aa4af"
PAGE_INCHES = 11.0

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.family": "DejaVu Sans",
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.titlesize": 9,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 7),
    "grid.color": "#e9ecef",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "savefig.dpi": 150,
}


@contextmanager
def style() -> Iterator[None]:
    """Draw and save inside this. It sets aside the user's own matplotlib settings."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        # Text stays text in an SVG, so the browser's fonts supply what matplotlib's lack.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


def panels(width: float, height: float, columns: int = 1, rows: int = 1) -> list[Axes]:
    """The axes of a new figure, row by row, on one vertical scale. Sizes are inches."""
    figure = Figure(figsize=(width, height), layout="constrained")
    grid = figure.subplots(rows, columns, sharey=True, squeeze=False)
    return list(grid.flat)


def save(axes: Axes, target: Path | io.StringIO, **options: Any) -> None:
    assert isinstance(axes.figure, Figure)
    # Left to itself, savefig draws everything once more just to lay it out.
    ConstrainedLayoutEngine(wspace=0.05).execute(axes.figure)
    axes.figure.set_layout_engine(None)
    axes.figure.savefig(target, **options)


def svg(axes: Axes) -> Markup:
    """The whole figure, as an element for a page that holds many."""
    buffer = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    save(axes, buffer, format="svg", metadata=metadata)
    element = "<svg" + buffer.getvalue().partition("<svg")[2]
    # Every figure numbers its groups alike, and a page's ids must differ.
    return Markup(re.sub(r"\s*\n\s*", " ", re.sub(r'<g id="[^"]*"', "<g", element)))


def plain_ticks(axis: Axis, values: Floats) -> None:
    """Groups thousands, as the rest of the page does."""
    if np.nanmax(np.abs(values)) < 1e7 and np.nanmax(values) - np.nanmin(values) >= 5000:
        axis.set_major_formatter("{x:,.0f}")


def label(text: str, limit: int = 32) -> str:
    """Users' text on one short line. Long names tend to differ at either end, so both stay."""
    shown = visible(text) or '""'
    half = (limit - 1) // 2
    return shown if len(shown) <= limit else f"{shown[:half]}…{shown[-half:]}"


def log_ticks(axis: Axis, decades: float, most: int = 7) -> None:
    """About `most` plain labels for a logarithmic axis, whose own would need math text."""
    choices = ((1, 2, 3, 5, 7), (1, 2, 5), (1, 3))
    steps = next((steps for steps in choices if len(steps) * decades < most), (1,))
    axis.set_major_locator(LogLocator(subs=steps, numticks=most))
    axis.set_major_formatter(FuncFormatter(lambda value, _: short_number(value)))
    axis.set_minor_locator(NullLocator())
