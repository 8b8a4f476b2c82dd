"""The report's charts of what a sweep has answered: its best point, and what matters."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from psesweep.model.growth import SearchGoal
from psesweep.model.sensitivity import Effect, Sensitivity
from psesweep.model.status import Best
from psesweep.reporting import figures
from psesweep.reporting.chart import Chart
from psesweep.reporting.sections import Section

_MOST_BARS = 12
_MOST_EFFECTS = 4
_MOST_LABELS = 8
_BLUE, _ORANGE = figures.COLOURS[:2]


def search_section(goal: SearchGoal, values: Sequence[float | None], best: Best) -> Section:
    """`values` follow the points in the order of their picking; None for one without a value."""
    known = np.array([np.nan if value is None else value for value in values])
    known[np.isinf(known)] = np.nan
    so_far, runs = (
        (np.fmax if goal.maximize else np.fmin).accumulate(known),
        np.arange(len(known)) + 1,
    )
    with figures.style():
        (axes,) = figures.panels(figures.PAGE_INCHES, 3.2)
        axes.scatter(runs, known, s=9, color=figures.GREY, rasterized=len(known) > 1000)
        axes.step(runs, so_far, where="post", color=_BLUE)
        if np.isfinite(known).any() and 0 < 30 * np.nanmin(known) < np.nanmax(known):
            axes.set_yscale("log")
            figures.log_ticks(axes.yaxis, float(np.log10(np.nanmax(known) / np.nanmin(known))))
        axes.set(xlabel="points run", ylabel=figures.label(best.objective))
        legend = [("best so far", _BLUE), ("each point", figures.GREY)]
        chart = Chart("Best value against runs", figures.svg(axes), legend=legend, wide=True)
    return Section("search", "Search", "search.html.j2", {"best": best, "progress": chart})


def sensitivity_section(found: Mapping[str, Sensitivity]) -> Section:
    with figures.style():
        fields = [
            {
                "name": name,
                "notes": result.notes,
                "charts": [_indices(name, result), _main_effects(name, result)],
            }
            for name, result in found.items()
        ]
    shared = dict.fromkeys(note for result in found.values() for note in result.design_notes)
    context = {"fields": fields, "notes": list(shared)}
    return Section("sensitivity", "Sensitivity", "sensitivity.html.j2", context)


def _indices(name: str, result: Sensitivity) -> Chart:
    effects = result.effects[:_MOST_BARS]
    (axes,) = figures.panels(figures.PAGE_INCHES, 0.8 + 0.35 * len(effects))
    places = np.arange(len(effects))
    pairs = ([e.first for e in effects], -0.2, _BLUE), ([e.total for e in effects], 0.2, _ORANGE)
    for indices, shift, colour in pairs:
        value, low, high = np.array(indices).T
        spread = None if result.exact else np.maximum([value - low, high - value], 0)
        axes.barh(places + shift, value, 0.4, xerr=spread, color=colour, ecolor=figures.INK)
    axes.set_yticks(places, [figures.label(effect.parameter) for effect in effects])
    axes.invert_yaxis()
    axes.set(xlim=(0, 1), xlabel="share of the variance")
    legend = [("alone (first-order)", _BLUE), ("with its interactions (total)", _ORANGE)]
    caption = "Sobol indices" + ("." if result.exact else ", with their 95% intervals.")
    return Chart(f"What matters to {name}", figures.svg(axes), caption, legend, wide=True)


def _main_effects(name: str, result: Sensitivity) -> Chart:
    effects = result.effects[:_MOST_EFFECTS]
    panels = figures.panels(figures.PAGE_INCHES, 2.4, columns=len(effects))
    for axes, effect in zip(panels, effects, strict=True):
        _draw_effect(axes, effect)
    panels[0].set_ylabel(figures.label(name))
    caption = "The mean over all other parameters."
    return Chart(f"Main effects on {name}", figures.svg(panels[0]), caption, wide=True)


def _draw_effect(axes: Axes, effect: Effect) -> None:
    curve = effect.curve
    if curve.numeric:
        along = np.array(curve.values, dtype=float)
        axes.plot(along, curve.mean, color=_BLUE, marker="o" * (len(along) <= _MOST_LABELS))
        axes.fill_between(along, curve.low, curve.high, color=_BLUE, alpha=0.2, linewidth=0)
        if 0 < 30 * along[0] < along[-1] and np.median(along) < along[-1] / 4:
            axes.set_xscale("log")
            figures.log_ticks(axes.xaxis, float(np.log10(along[-1] / along[0])), 4)
    else:
        places = np.arange(len(curve.values))
        spread = np.maximum([curve.mean - curve.low, curve.high - curve.mean], 0)
        axes.errorbar(places, curve.mean, spread, fmt="o", color=_BLUE)
        shown = places[:: -(-len(places) // _MOST_LABELS)]
        labels = [figures.label(curve.values[place], 12) for place in shown]
        axes.set_xticks(shown, labels, rotation=30, ha="right")
    axes.set_xlabel(figures.label(effect.parameter))
