"""Draws who held which cores when, for a study's past or a plan's future."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from psesweep.model.arrays import Bools, Floats, Ints
from psesweep.model.wording import counted
from psesweep.reporting import figures

_MOST_BARS = 2500
_MOST_LANES = 150
_TIME_STEPS = 400
_POOL_GAP = 0.12
_UNITS = (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches of time on a slot. Each array is (spans,), and times are seconds from 0."""

    pool: Ints
    start: Floats
    end: Floats
    cores: Ints
    kind: Ints
    """Picks the colour."""

    def only(self, kept: Bools) -> Self:
        return type(self)(*(column[kept] for column in vars(self).values()))

    @property
    def core_seconds(self) -> float:
        return float((self.end - self.start) @ self.cores)

    @property
    def peak_cores(self) -> int:
        change = np.concatenate([self.cores, -self.cores])
        order = np.lexsort((change, np.concatenate([self.start, self.end])))
        return int(change[order].cumsum().max(initial=0))


def draw(
    spans: Spans, pool_names: Sequence[str], colours: Sequence[str], title: str
) -> tuple[Axes, int]:
    """One band for each pool. Returns the axes, and the seconds in one unit of their time."""
    horizon = float(spans.end.max(initial=0)) or 1.0
    unit_name, unit = next((u for u in _UNITS if horizon >= 3 * u[1]), _UNITS[-1])
    spans = Spans(spans.pool, spans.start / unit, spans.end / unit, spans.cores, spans.kind)
    pools = [spans.only(spans.pool == index) for index in range(len(pool_names))]
    peaks = np.array([pool.peak_cores for pool in pools])
    inches = np.clip(peaks * min(0.16, 3.5 / max(peaks.sum(), 1)), 0.35, None)
    tops = np.cumsum(inches + _POOL_GAP)
    [axes] = figures.panels(figures.PAGE_INCHES, 0.8 + inches.sum() + _POOL_GAP * len(pools))
    as_bars = spans.cores.sum() <= _MOST_BARS and peaks.sum() <= _MOST_LANES
    for pool, peak, height, top in zip(pools, peaks, inches, tops, strict=True):
        axes.axhspan(-top, height - top, color="#f3f5f7", linewidth=0, zorder=0)
        if peak and as_bars:
            _draw_bars(axes, pool, colours, -top, height / peak)
        elif peak:
            _draw_occupancy(axes, pool, colours, -top, height / peak, horizon / unit)
    axes.set_yticks(inches / 2 - tops, list(map(_pool_label, pool_names, peaks)))
    axes.set(xlim=(0, 1.01 * horizon / unit), xlabel=f"{title} ({unit_name})")
    axes.set_ylim(-tops.max(initial=0) - _POOL_GAP / 2, 0)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y", visible=False)
    axes.spines["left"].set_visible(False)
    return axes, unit


def lanes(spans: Spans) -> Iterator[tuple[int, int]]:
    """(span, lane) for each core of each span, so that no two overlap in a lane."""
    free = list(range(spans.peak_cores))
    busy: list[tuple[float, int]] = []
    for span in np.argsort(spans.start, kind="stable"):
        if spans.end[span] <= spans.start[span]:
            continue
        while busy and busy[0][0] <= spans.start[span]:
            heapq.heappush(free, heapq.heappop(busy)[1])
        for _ in range(spans.cores[span]):
            lane = heapq.heappop(free)
            heapq.heappush(busy, (spans.end[span], lane))
            yield int(span), lane


def occupancy(spans: Spans, edges: Floats) -> Floats:
    """(len(edges) - 1,) the mean number of busy cores between each two times."""
    if not len(spans.start):
        return np.zeros(len(edges) - 1)
    times = np.concatenate([spans.start, spans.end])
    order = np.argsort(times)
    busy = np.concatenate([spans.cores, -spans.cores])[order].cumsum()
    used = np.concatenate([[0], np.cumsum(busy[:-1] * np.diff(times[order]))])
    used_by_edge: Floats = np.interp(edges, times[order], used)
    return np.diff(used_by_edge) / np.diff(edges)


def _draw_bars(axes: Axes, spans: Spans, colours: Sequence[str], base: float, core: float) -> None:
    boxes, faces = [], []
    for span, lane in lanes(spans):
        left, right = spans.start[span], spans.end[span]
        low, high = base + (lane + 0.06) * core, base + (lane + 0.94) * core
        boxes.append([(left, low), (right, low), (right, high), (left, high)])
        faces.append(colours[spans.kind[span]])
    edge = 0.5 if len(boxes) < 60 * spans.peak_cores else 0
    axes.add_collection(PolyCollection(boxes, facecolor=faces, edgecolor="white", linewidth=edge))


def _draw_occupancy(
    axes: Axes, spans: Spans, colours: Sequence[str], base: float, core: float, horizon: float
) -> None:
    edges = np.linspace(0, horizon, _TIME_STEPS + 1)
    floor = np.full(_TIME_STEPS, base)
    for kind in np.unique(spans.kind):
        ceiling = floor + core * occupancy(spans.only(spans.kind == kind), edges)
        axes.stairs(ceiling, edges, baseline=floor, fill=True, color=colours[kind], linewidth=0)
        floor = ceiling


def _pool_label(name: str, peak: int) -> str:
    return f"{figures.label(name, 24)}\n{counted(peak, 'core') if peak else 'unused'}"
