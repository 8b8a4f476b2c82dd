"""One result's indices and main effects, with how far to trust them.

The function analysed is each point's mean over its replicates.
"""

from collections.abc import Iterator

import numpy as np

from psesweep.analysis.sensitivity.dependence import dependence
from psesweep.analysis.sensitivity.factors import Factors
from psesweep.analysis.sensitivity.methods import (
    Estimate,
    Measured,
    from_filled_grid,
    from_grid,
    from_model,
)
from psesweep.analysis.tuning import DEFAULT_TUNING, AnalysisTuning
from psesweep.model.arrays import Floats, Ints
from psesweep.model.sensitivity import Effect, Index, MainEffect, Sensitivity
from psesweep.model.wording import counted

_ROUNDING = 1e-14
_NOTABLE_NOISE = 0.05
_DIGITS = 12


def sensitivity_of(
    factors: Factors, values: Floats, tuning: AnalysisTuning = DEFAULT_TUNING
) -> Sensitivity:
    """`values` has each job's result, and is not finite where it has none."""
    scale = np.abs(values[np.isfinite(values)]).max(initial=0) or 1.0  # so that no square overflows
    points, means, errors = _by_point(factors.point, values / scale)
    present = [np.unique(factor.codes[points]) for factor in factors.factors]
    varying = [f for f, levels in zip(factors.factors, present, strict=True) if len(levels) > 1]
    if not varying:
        return _too_few(len(points), 2)
    if np.ptp(means) <= _ROUNDING:
        note = f"It is the same at all {len(points):,} points, so no parameter matters."
        return Sensitivity((), len(points), notes=[note])
    measured = Measured(
        varying,
        np.stack([factor.codes[points] for factor in varying]),
        (means - means.mean()) / means.std(),
        errors / means.std(),
        [levels for levels in present if len(levels) > 1],
    )
    holes, rng = measured.holes, np.random.default_rng(0)
    fillable = holes <= min(tuning.most_holes, len(points)) and (
        holes <= tuning.most_hole_share * (holes + len(points))
    )
    if not fillable and len(points) < (least := max(tuning.least_points, 2 * len(varying))):
        return _too_few(len(points), least)
    method = from_model if not fillable else from_filled_grid if holes else from_grid
    estimate = method(measured, rng, tuning)
    effects = _effects(measured, estimate, means.mean() * scale, means.std() * scale, tuning)
    modelled = holes / (holes + len(points)) if fillable else 1.0
    doubts = list(_doubts(measured, estimate.fit, modelled, tuning))
    dependent = dependence(varying, points, factors.design, tuning) if holes else None
    gaps = list(_gaps(factors, present))
    return Sensitivity(
        effects,
        len(points),
        exact=not holes,
        fit=estimate.fit,
        trusted=not (doubts or dependent or gaps),
        notes=[_method(measured, estimate.fit, fillable), *doubts],
        design_notes=[*factors.notes, *gaps, *([dependent] if dependent else [])],
    )


def _by_point(point: Ints, values: Floats) -> tuple[Ints, Floats, Floats]:
    """The points with a result, their means, and the standard errors of these."""
    known = np.isfinite(values)
    points, places, counts = np.unique(point[known], return_inverse=True, return_counts=True)
    means = np.bincount(places, values[known]) / counts
    squares = np.bincount(places, (values[known] - means[places]) ** 2)
    pooled = squares.sum() / max((counts - 1).sum(), 1)
    variances = np.where(counts > 1, squares / np.maximum(counts - 1, 1), pooled)
    return points, means, np.sqrt(variances / counts)


def _too_few(points: int, least: int) -> Sensitivity:
    note = (
        f"There are too few runs to say anything: it has a value at {counted(points, 'point')}, "
        f"and needs at least {least:,}. Wait for more jobs, or add points."
    )
    return Sensitivity((), points, notes=[note])


def _effects(
    measured: Measured, estimate: Estimate, mean: float, deviation: float, tuning: AnalysisTuning
) -> list[Effect]:
    found, effects = estimate.indices, []
    for place, (factor, nodes) in enumerate(zip(measured.factors, estimate.nodes, strict=True)):
        numeric = not factor.levels.words
        count = min(len(nodes), tuning.curve_points) if numeric else len(nodes)
        shown = np.linspace(0, len(nodes) - 1, count).round().astype(np.int64)
        texts = [factor.levels.texts[level] for level in nodes[shown].tolist()]
        curve = MainEffect(texts, numeric, *(mean + deviation * found.curves[place][shown].T))
        first, total = (
            Index(*np.clip(index[place], 0, 1).round(_DIGITS).tolist())
            for index in (found.first, found.total)
        )
        effects.append(Effect(factor.name, first, total, curve))
    return sorted(effects, key=lambda effect: -effect.total.value)


def _method(measured: Measured, fit: float, fillable: bool) -> str:
    points = counted(len(measured.means), "point")
    if not measured.holes:
        return f"Exact, from a full grid of {points}."
    if fillable:
        return f"From a grid of {points}, with {measured.holes:,} more filled in by a model."
    return f"From a model of {points}, with a cross-validated R² of {fit:.2f}."


def _doubts(
    measured: Measured, fit: float, modelled: float, tuning: AnalysisTuning
) -> Iterator[str]:
    """`modelled` is the share of the function that comes from the model."""
    if (1 - fit) * np.sqrt(modelled) > 1 - tuning.least_fit:
        yield (
            "The fit is too poor to trust these indices. Run more points, add replicates if the "
            "result is noisy, or analyse its logarithm, under 'computed', if it varies widely."
        )
    wanted = tuning.points_per_factor * len(measured.factors)
    if modelled == 1 and len(measured.means) < wanted:
        yield f"These are too few runs for more than a first impression: run {wanted:,} or more."
    if modelled < 1 and (noise := np.mean(measured.errors**2)) > _NOTABLE_NOISE:
        yield (
            f"Noise makes up {min(noise, 1):.0%} of the variance among the points' means, and "
            "inflates the total indices. Add replicates."
        )


def _gaps(factors: Factors, present: list[Ints]) -> Iterator[str]:
    """Listed values for which no job has a result yet."""
    for factor, levels in zip(factors.factors, present, strict=True):
        count = len(np.unique(factor.codes))
        if len(levels) == 1:
            yield f"Only one value of {factor.name} has a result, so it is left out."
        elif len(levels) < count <= len(factor.codes) / 2 and not factor.drawn:
            yield (
                f"Only {len(levels):,} of the {count:,} values of {factor.name} have a result, "
                "and the indices hold for those alone."
            )
