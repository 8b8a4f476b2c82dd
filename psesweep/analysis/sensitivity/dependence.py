"""Says whether the factors are independent, without which Sobol indices lose their meaning.

Each pair is put to Pearson's χ² test, with Bonferroni's correction. That finds little in a short
table, so factors that are not sampled are also checked for correlation and missing combinations.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from psesweep.analysis.sensitivity.factors import Factor
from psesweep.analysis.tuning import AnalysisTuning
from psesweep.model.arrays import Ints
from psesweep.model.sensitivity import Design

_PAIRS_NAMED = 3
_MOST_TESTED = 5000
_MEANING = "The indices are those of a model over all combinations, also those that never ran."


def dependence(
    factors: Sequence[Factor], points: Ints, design: Design, tuning: AnalysisTuning
) -> str | None:
    """A warning about the `points` that have a result, which are no full grid."""
    if design.searched:
        cause = "a search picked the points, which crowd around the best"
    elif pairs := _dependent_pairs(factors, points, tuning):
        more = f"; {len(pairs) - _PAIRS_NAMED:,} more pairs" if len(pairs) > _PAIRS_NAMED else ""
        cause = f"some go together in the finished jobs ({'; '.join(pairs[:_PAIRS_NAMED])}{more})"
    elif design.excludes:
        cause = "'exclude' leaves out some of their combinations"
    else:
        return None
    return f"The parameters are not independent: {cause}. {_MEANING}"


def _dependent_pairs(factors: Sequence[Factor], points: Ints, tuning: AnalysisTuning) -> list[str]:
    whole = len(points) <= _MOST_TESTED
    if not whole:
        points = np.random.default_rng(0).choice(points, _MOST_TESTED, replace=False)
    pairs = list(combinations(factors, 2))
    found = []
    for first, second in pairs:
        codes = np.stack([first.codes[points], second.codes[points]])
        if first.drawn and second.drawn and _is_continuous(codes, tuning):
            codes = np.unique(codes, axis=1)  # crossed with a grid, each sampled point recurs
        listed = whole and not (first.drawn or second.drawn)
        if _associated(codes, tuning.dependence_p / len(pairs), tuning) or (
            listed and _patterned(codes, tuning)
        ):
            found.append(f"{first.name} with {second.name}")
    return found


def _is_continuous(codes: Ints, tuning: AnalysisTuning) -> bool:
    return max(len(np.unique(row)) for row in codes) > tuning.most_grouped_levels


def _associated(codes: Ints, level: float, tuning: AnalysisTuning) -> bool:
    from scipy.special import chdtrc

    rows, columns = (_binned(row, tuning.dependence_bins) for row in codes)
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(counts, (rows, columns), 1)
    expected = np.outer(counts.sum(1), counts.sum(0)) / len(rows)
    statistic = ((counts - expected) ** 2 / expected).sum()
    association = np.sqrt(statistic / len(rows) / (min(counts.shape) - 1))
    chance = chdtrc(rows.max() * columns.max(), statistic)
    return bool(chance < level and association > tuning.least_association)


def _binned(codes: Ints, bins: int) -> Ints:
    levels, places = np.unique(codes, return_inverse=True)
    return places * min(bins, len(levels)) // len(levels)


def _patterned(codes: Ints, tuning: AnalysisTuning) -> bool:
    """Whether a combination is missing though there is room for each twice, or they correlate."""
    possible = len(np.unique(codes[0])) * len(np.unique(codes[1]))
    if 2 * possible <= codes.shape[1] and np.unique(codes, axis=1).shape[1] < possible:
        return True
    return bool(abs(np.ravel(np.corrcoef(codes))[1]) > tuning.most_correlation)
