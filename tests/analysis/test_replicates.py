import math

import numpy as np
import pytest

from psesweep.analysis.replicates import half_width, is_precise, replicates_wanted
from psesweep.model.precision import Precision

PRECISION = Precision(0.02, True, 4, 12)


@pytest.mark.parametrize(
    ("values", "pending", "failed", "wanted"),
    [
        ([], 0, 0, 4),
        ([10, 10.01, 10, 9.99], 0, 0, 4),
        ([0, 0, 0, 0], 0, 0, 4),
        ([5, 10, 15, 20], 0, 0, 8),
        ([5, 10, 15, 20], 1, 0, 5),
        ([-1, 1, -1, 1], 0, 0, 8),
        ([5, 10, 15, 20] * 2, 0, 0, 12),
        ([5, 10, 15, 20] * 4, 0, 0, 16),
        ([10, 10, math.nan], 0, 1, 6),
        ([], 0, 4, 4),
        ([10], 0, 10, 12),
    ],
)
def test_how_many_replicates_a_point_should_have(values, pending, failed, wanted):
    assert replicates_wanted(values, pending, failed, PRECISION) == wanted


def test_the_half_width_is_students():
    assert half_width([1, 2, 3, 4, math.inf]) == pytest.approx(2.05426, abs=1e-5)
    assert half_width([1]) is None
    assert is_precise([1, 2, 3, 4], Precision(2.1, False, 2, 9))
    assert not is_precise([1, 2, 3, 4], Precision(0.8, True, 2, 9))


def test_intervals_hold_although_the_rule_looks_at_the_data():
    precision, covered, runs = Precision(0.2, False, 4, 400), [], []
    for sigma, noise in zip(
        np.geomspace(0.1, 1, 1500), np.random.default_rng(0).normal(size=(1500, 400)), strict=True
    ):
        values = []
        while (wanted := replicates_wanted(values, 0, 0, precision)) > len(values):
            values = (sigma * noise[:wanted]).tolist()
        assert is_precise(values, precision)
        covered.append(abs(np.mean(values)) <= half_width(values))
        runs.append(len(values))
    assert np.mean(covered) >= 0.92
    assert np.mean(runs) < 0.5 * (1.96 / 0.2) ** 2
