"""A picture of a plan."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from psesweep.errors import InputError
from psesweep.model.arrays import Ints
from psesweep.model.planning import Plan
from psesweep.model.wording import counted, duration

_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError("a plot's name must end in .png, .svg or .pdf.", path)


def plot_plan(plan: Plan, pool_names: Sequence[str], width: Ints | None, path: Path) -> None:
    """Draw the planned timeline. `width` is (jobs,) cores; None means one each."""
    from psesweep.reporting import figures, timeline

    check_plot_path(path)
    cores = np.ones_like(plan.pool) if width is None else width
    spans = timeline.Spans(plan.pool, plan.start, plan.end, cores, np.zeros_like(plan.pool))
    with figures.style():
        axes, unit = timeline.draw(spans, pool_names, figures.COLOURS[:1], "Time from now")
        axes.axvline(plan.lower_bound / unit, color=figures.INK, linestyle="--", linewidth=1)
        axes.set_title(
            f"{counted(len(plan.pool), 'job')} planned to end in {duration(plan.makespan)}; "
            f"lower bound {duration(plan.lower_bound)} (dashed)",
            loc="left",
        )
        try:
            figures.save(axes, path)
        except OSError as error:
            raise InputError(f"cannot write the plot: {error.strerror}.", path) from error
