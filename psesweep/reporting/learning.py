"""What psesweep learned while the study ran: its runtime predictions and its trails."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes

from psesweep.model.arrays import Floats
from psesweep.model.attempts import State
from psesweep.model.estimates import Trail
from psesweep.model.record import StudyRecord
from psesweep.model.wording import counted
from psesweep.reporting import figures
from psesweep.reporting.chart import Chart
from psesweep.reporting.usage import UNKNOWN_POOL

_MOST_DOTS = 4000
_MOST_CLASSES = 24


@dataclass(frozen=True)
class TrailGrid:
    pools: Sequence[str]
    rows: Sequence[tuple[str, Sequence[Trail | None]]]
    """A job class, and its trail on each pool."""
    omitted: int


def trail_grid(record: StudyRecord) -> TrailGrid:
    """The classes with the most evidence behind them."""
    pools = [pool.name for pool in record.pools]
    trails = [trail for trail in record.trails if trail.pool in pools]
    laid = {(trail.job_class, trail.pool): trail for trail in trails}
    evidence: dict[str, float] = {}
    for trail in trails:
        evidence[trail.job_class] = evidence.get(trail.job_class, 0) + trail.weight
    shown = sorted(sorted(evidence, key=lambda name: -evidence[name])[:_MOST_CLASSES])
    rows = [(name, [laid.get((name, pool)) for pool in pools]) for name in shown]
    return TrailGrid(pools, rows, len(evidence) - len(shown))


def predictions(record: StudyRecord) -> Chart | None:
    """Each finished run's time against what the model expected when it started."""
    runs = [
        attempt
        for job in record.jobs
        for attempt in job.attempts
        if attempt.state == State.DONE and (attempt.predicted or 0) > 0 < (attempt.runtime or 0)
    ]
    if not runs:
        return None
    seconds = np.array([(run.predicted, run.runtime) for run in runs])
    pools = [run.pool or UNKNOWN_POOL for run in runs]
    used = set(pools)
    names = dict.fromkeys([*(pool.name for pool in record.pools if pool.name in used), *pools])
    colours = dict(zip(names, cycle(figures.COLOURS), strict=False))
    shown = np.random.default_rng(0).permutation(len(runs))[:_MOST_DOTS]
    [axes] = figures.panels(figures.PAGE_INCHES / 2, 3.6)
    _draw_agreement(axes, seconds)
    many = len(shown) > 300
    axes.scatter(
        seconds[shown, 0],
        seconds[shown, 1],
        c=[colours[pools[run]] for run in shown],
        s=6 if many else 22,
        alpha=0.5 if many else 0.8,
        linewidths=0,
        rasterized=many,
    )
    error = np.median(np.abs(seconds[:, 0] / seconds[:, 1] - 1))
    caption = (
        f"The median error is {error:.0%} over {counted(len(runs), 'run')}, each predicted as it"
        " started. The band is a factor of two either way."
    )
    if len(shown) < len(runs):
        caption += f" A random {len(shown):,} are drawn."
    return Chart("Predicted and observed runtimes", figures.svg(axes), caption, [*colours.items()])


def _draw_agreement(axes: Axes, seconds: Floats) -> None:
    ends = np.array([seconds.min() / 1.5, seconds.max() * 1.5])
    axes.fill_between(ends, ends / 2, ends * 2, color=figures.GREY, alpha=0.15, linewidth=0)
    axes.plot(ends, ends, color=figures.GREY, linewidth=1, zorder=1)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    axes.set(xlabel="predicted (s)", ylabel="observed (s)")
    for axis in (axes.xaxis, axes.yaxis):
        figures.log_ticks(axis, np.log10(ends[1] / ends[0]))
