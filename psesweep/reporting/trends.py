"""Charts of a result along one parameter, or along none."""

import math
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from psesweep.model.arrays import Bools, Floats
from psesweep.reporting import figures
from psesweep.reporting.axes import level_label, show_factor, show_response, spread_evenly
from psesweep.reporting.chart import Chart
from psesweep.reporting.factors import Factor
from psesweep.reporting.response import Response

_MOST_LINES = 8
_MOST_FACETS = 4
_PANELS_A_ROW = 4
_MOST_DOTS = 300
_MOST_MARKERS = 25
_MOST_PLACES = 400


def line_layout(ranked: Sequence[Factor]) -> tuple[Factor, Factor | None, Factor | None]:
    """Along the foremost parameter: a line for each level of the next, a panel for a third."""
    along = next((f for f in ranked if f.numeric and len(f.places) > 2), ranked[0])
    others = [f for f in ranked if f is not along and not f.scattered]
    series = next((f for f in others if f.numeric or len(f.places) <= _MOST_LINES), None)
    facet = next((f for f in others if f is not series and len(f.places) <= _MOST_FACETS), None)
    return along, series, facet


def lines(response: Response, ranked: Sequence[Factor]) -> Chart | None:
    along, series, facet = line_layout(ranked)
    if series is None and len(ranked) > 1:
        return None
    facets, subsets = _subsets(facet, response), _subsets(series, response)
    colours = _colours(series, list(subsets))
    wide = facet is not None or len(ranked) == 1
    width = figures.PAGE_INCHES if wide else figures.PAGE_INCHES / 2
    panels = figures.panels(width, 2.9 if facet else 3.4, len(facets))
    for axes, (facet_level, in_facet) in zip(panels, facets.items(), strict=True):
        for index, (in_series, colour) in enumerate(zip(subsets.values(), colours, strict=True)):
            kept = in_facet & in_series
            if along.scattered:
                _draw_dots(axes, response, along, kept, colour, _MOST_DOTS // len(colours))
            shift = 0 if along.numeric else 0.5 * ((index + 0.5) / len(colours) - 0.5)
            _draw_means(axes, response, along, kept, colour, shift, not along.scattered)
        show_factor(axes, along, (width - 0.7) / len(facets))
        if facet:
            axes.set_title(f"{figures.label(facet.name, 14)} = {level_label(facet, facet_level)}")
    ends = [end for axes in panels for end in axes.get_xlim()]
    for axes in panels:
        axes.set_xlim(min(ends), max(ends))
    show_response(panels[0], response)
    hidden = [f.name for f in ranked if f not in (along, series, facet)]
    names = [level_label(series, level, 40) for level in subsets] if series else []
    caption = _lines_caption(response, along, hidden)
    if series and len(series.places) > _MOST_LINES:
        caption += f" Of {len(series.places):,} values of {series.name}, {len(names)} are drawn."
    return Chart(
        f"{response.name} against {along.name}",
        figures.svg(panels[0]),
        caption,
        legend=list(zip(names, colours, strict=False)),
        legend_title=series.title if series else "",
        wide=wide,
    )


def each_parameter(response: Response, ranked: Sequence[Factor], influential: int) -> Chart:
    """One row of panels, and a second if more parameters than that are `influential`."""
    rows = 1 if influential <= _PANELS_A_ROW else 2
    shown = ranked[: rows * _PANELS_A_ROW]
    columns = -(-len(shown) // rows)
    panels = figures.panels(figures.PAGE_INCHES, 2.4 * rows, columns, rows)
    everything = np.ones(len(response.design.point), dtype=bool)
    few = len(response.rows) <= _MOST_DOTS
    for axes, factor in zip(panels, shown, strict=False):
        if few:
            _draw_dots(axes, response, factor, everything, figures.GREY, _MOST_DOTS)
        else:
            _draw_deciles(axes, response, factor)
        _draw_means(axes, response, factor, everything, figures.COLOURS[0])
        show_factor(axes, factor, (figures.PAGE_INCHES - 0.7) / columns)
    for axes in panels[::columns]:
        show_response(axes, response)
    for axes in panels[len(shown) :]:
        axes.remove()
    grey = "Grey dots are jobs" if few else "Grey covers the middle 80% of the jobs"
    caption = f"{grey}, and blue is their {_mean(response)}."
    if len(ranked) > len(shown):
        caption += f" These are the foremost {len(shown)} of {len(ranked)} parameters."
    return Chart("One parameter at a time", figures.svg(panels[0]), caption, wide=True)


def histogram(response: Response) -> Chart:
    """For a study whose jobs differ only in their seeds."""
    [axes] = figures.panels(figures.PAGE_INCHES, 2.8)
    bins = min(math.isqrt(len(response.values)) + 2, 60)
    axes.hist(response.scaled, bins, color=figures.COLOURS[0], edgecolor="white", linewidth=0.5)
    axes.set(
        xlabel=("log10 " if response.log else "") + figures.label(response.name), ylabel="jobs"
    )
    axes.locator_params("y", integer=True)
    return Chart(f"{response.name} over the replicates", figures.svg(axes), wide=True)


def averaging(response: Response, hidden: Sequence[str]) -> str:
    """Says what a drawn value is the mean of."""
    over = [*hidden] if len(hidden) <= 4 else [f"{len(hidden)} other parameters"]
    over += ["replicates"] if response.replicated else []
    if not over:
        return ""
    listed = " and ".join(filter(None, [", ".join(over[:-1]), over[-1]]))
    return f"{_mean(response).capitalize()} over {listed}."


def _lines_caption(response: Response, along: Factor, hidden: Sequence[str]) -> str:
    if along.scattered:
        return f"Dots are jobs, and lines join their local {_mean(response)}s."
    caption = averaging(response, hidden)
    if response.replicated:
        marks = "Bands" if along.numeric else "Bars"
        caption += f" {marks} show ± one standard deviation between replicates."
    if len(along.places) > _MOST_PLACES:
        reduced = "merged into" if along.numeric else "thinned to at most"
        caption += (
            f" The {len(along.places):,} values of {along.name} are {reduced} {_MOST_PLACES}."
        )
    return caption


def _mean(response: Response) -> str:
    return "geometric mean" if response.log else "mean"


def _subsets(factor: Factor | None, response: Response) -> dict[int, Bools]:
    """Levels with results, each with its (jobs,) mask; or, for no factor, a mask of all jobs."""
    if factor is None:
        return {0: np.ones(len(response.design.point), dtype=bool)}
    levels = np.unique(factor.level[response.rows])
    shown = levels[spread_evenly(len(levels), _MOST_LINES)]
    return {int(level): factor.level == level for level in shown}


def _colours(series: Factor | None, levels: Sequence[int]) -> list[str]:
    if series and series.numeric and len(series.places) > 2:
        shades = 0.85 * np.array(levels) / (len(series.places) - 1)
        return list(map(to_hex, matplotlib.colormaps["viridis"](shades)))
    return [figures.COLOURS[level] for level in levels]


def _coarse(response: Response, factor: Factor) -> Factor:
    return factor.binned(response.bins if factor.scattered else _MOST_PLACES)


def _draw_means(
    axes: Axes,
    response: Response,
    factor: Factor,
    kept: Bools,
    colour: str,
    shift: float = 0.0,
    with_spread: bool = False,
) -> None:
    factor = _coarse(response, factor)
    count = len(factor.places)
    group = np.where(kept, factor.level, count)
    means = response.means(group, count + 1)[:count]
    found = np.flatnonzero(np.isfinite(means))
    if not len(found):
        return
    found = found[spread_evenly(len(found), _MOST_PLACES)]
    places, means = factor.places[found] + shift, means[found]
    if with_spread and response.replicated:
        spread = np.nan_to_num(response.spreads(group, count + 1)[found])
        low, high = response.unscaled(means - spread), response.unscaled(means + spread)
        _draw_range(axes, factor, places, low, high, colour)
    marker = "o" if len(found) <= _MOST_MARKERS or not factor.numeric else ""
    line = "-" if factor.numeric else ""
    size = 4 if factor.numeric or count > _MOST_MARKERS else 6
    axes.plot(places, response.unscaled(means), marker + line, color=colour, markersize=size)


def _draw_range(
    axes: Axes, factor: Factor, places: Floats, low: Floats, high: Floats, colour: str
) -> None:
    if factor.numeric and len(places) > 1:
        axes.fill_between(places, low, high, color=colour, alpha=0.2, linewidth=0)
    else:
        axes.vlines(places, low, high, color=colour, alpha=0.6, linewidth=2)


def _draw_dots(
    axes: Axes, response: Response, factor: Factor, kept: Bools, colour: str, most: int
) -> None:
    random = np.random.default_rng(0)
    chosen = random.permutation(np.flatnonzero(kept[response.rows]))[:most]
    places = factor.places[factor.level[response.rows[chosen]]]
    if not factor.numeric:
        places = places + random.uniform(-0.15, 0.15, len(chosen))
    axes.plot(places, response.values[chosen], "o", color=colour, alpha=0.45, ms=3.5, mew=0)


def _draw_deciles(axes: Axes, response: Response, factor: Factor) -> None:
    factor = _coarse(response, factor).binned(2 * _MOST_MARKERS)
    level = factor.level[response.rows]
    found = np.unique(level)
    found = found[spread_evenly(len(found), 2 * _MOST_MARKERS)]
    low, high = np.transpose([np.quantile(response.values[level == i], [0.1, 0.9]) for i in found])
    _draw_range(axes, factor, factor.places[found], low, high, figures.GREY)
