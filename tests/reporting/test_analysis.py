"""The numbers behind the report's charts."""

import math
import random

import numpy as np
import pytest
from scipy.stats import qmc

from psesweep.model.attempts import Eviction, State
from psesweep.model.sweep import Pool
from psesweep.reporting import figures, learning, timeline, usage
from psesweep.reporting.effects import importance
from psesweep.reporting.factors import find_design
from psesweep.reporting.response import Response
from tests.reporting.studies import EPOCH, attempt, grid, job, study


def design(points):
    return find_design({name: [str(p[name]) for p in points] for name in points[0]}, len(points))


def response(points, compute):
    return Response("y", np.array([compute(**p) for p in points], dtype=float), design(points))


def shares(points, compute):
    return {f.name: share for f, share in importance(response(points, compute)).shares}


def test_a_full_grid_gives_exact_shares():
    points = grid(a=[-1, 1], b=[-1, 1], c=["x", "y"])
    found = importance(response(points, lambda a, b, c: a + 2 * b + a * b))
    assert [(f.name, round(6 * share, 9)) for f, share in found.shares] == [
        ("b", 4),
        ("a", 1),
        ("c", 0),
    ]
    assert found.rest == pytest.approx(1 / 6)


def test_a_sobol_sample_recovers_the_ishigami_functions_known_indices():
    cube = 2 * math.pi * qmc.Sobol(3, rng=0).random(4096) - math.pi
    points = [dict(zip("abc", row, strict=True)) for row in cube.tolist()]
    found = shares(points, lambda a, b, c: math.sin(a) * (1 + 0.1 * c**4) + 7 * math.sin(b) ** 2)
    assert found == pytest.approx({"a": 0.314, "b": 0.442, "c": 0}, abs=0.03)


def test_a_parameter_gets_no_credit_for_another_that_finished_alongside_it():
    points = [p for p in grid(a=range(6), b=range(6)) if abs(p["a"] - p["b"]) <= 2]
    assert shares(points, lambda a, b: b) == pytest.approx({"a": 0, "b": 1}, abs=0.01)


def test_noise_is_not_credited_to_parameters():
    noise = random.Random(0)
    points = grid(a=range(20), b=range(20)) * 2
    found = importance(response(points, lambda a, b: noise.gauss(0, 1)))
    assert found.noise > 0.9
    assert all(share < 0.02 for _, share in found.shares)


def test_the_spread_is_between_replicates_and_not_between_points():
    everything = np.zeros(4, dtype=np.int64)
    values = iter([1, 11, 3, 13])
    found = response(grid(a=[1, 2]) * 2, lambda a: next(values))
    assert found.means(everything, 1) == pytest.approx([7])
    assert found.spreads(everything, 1) == pytest.approx([math.sqrt(2)])


@pytest.mark.parametrize(
    ("values", "numeric", "log"),
    [
        (["1e-2", "1e-6", "1e-4"], True, True),
        ([8, 16, 32, 64], True, True),
        (range(1, 100), True, False),
        ([0, 1, 100], True, False),
        (["3.1", "3.10"], False, False),
        (["010", "2"], False, False),
    ],
)
def test_each_parameter_gets_the_scale_that_suits_it(values, numeric, log):
    [factor] = design(grid(x=values)).factors
    assert (factor.numeric, factor.log) == (numeric, log)


def test_zipped_parameters_are_one_axis_and_constants_none():
    points = [p | {"dt": 1 / p["mesh"]} for p in grid(mesh=[1, 2, 4], k=[1, 2], fixed=[0])]
    assert [factor.title for factor in design(points).factors] == ["mesh (with dt)", "k"]


@pytest.mark.parametrize("size", [2, 5])
def test_a_tables_case_names_are_no_axis(size):
    points = [p | {"case": f"run{i}"} for i, p in enumerate(grid(a=range(size), b=range(size)))]
    assert [factor.title for factor in design(points).factors] == ["a", "b"]


def test_a_materials_properties_are_not_said_to_have_no_effect():
    density = {"steel": 8, "iron": 8, "oak": 1}
    points = [p | {"rho": density[p["material"]]} for p in grid(material=density, size=[1, 2])]
    found = importance(response(points, lambda material, size, rho: rho))
    assert [(f.title, round(share, 9)) for f, share in found.shares] == [
        ("material (with rho)", 1),
        ("size", 0),
    ]


def test_usage_counts_every_core_second_once():
    evicted = (Eviction("slow", EPOCH, EPOCH + 900),)
    attempts = [
        attempt(start=0, seconds=600, state=State.FAILED),
        attempt(start=900, seconds=1200, evictions=evicted),
    ]
    running = attempt(start=2000, state=State.RUNNING, ended=None, pool=None)
    pools = (Pool("fast", cost_per_hour=3, watts=500), Pool("slow"))
    jobs = [job({}, attempts=attempts, cpus=2), job({}, attempts=[running])]
    with figures.style():
        found = usage.measure(study(jobs, pools=pools, time=EPOCH + 2200))
    assert found.seconds == 2200
    assert found.pools == [
        usage.PoolUsage("fast", None, 1, 1, 0, 3600, 1200, 3, 0.5),
        usage.PoolUsage("slow", None, 0, 0, 1, 1800, 1800, None, None),
        usage.PoolUsage("(unknown)", None, 0, 0, 0, 200, 0, None, None),
    ]


def test_a_long_pause_is_cut_from_the_timeline():
    jobs = [job({}, attempts=[attempt(start=start, seconds=60)]) for start in (0, 70, 86530)]
    with figures.style():
        found = usage.measure(study(jobs))
    assert found.seconds == 190
    assert "1 d in all" in found.timeline.caption


def test_the_prediction_error_is_the_median_over_predicted_runs():
    jobs = [job({}, attempts=[attempt(seconds=10, predicted=p)]) for p in (11, 7.5, 40, None)]
    with figures.style():
        assert "25% over 3 runs" in learning.predictions(study(jobs)).caption


def test_lanes_and_occupancy_hold_exactly_the_spans():
    chance = np.random.default_rng(0)
    start, zeros = chance.integers(0, 50, 80).astype(float), np.zeros(80, dtype=np.int64)
    end, cores = start + chance.integers(0, 9, 80), chance.integers(1, 4, 80)
    spans = timeline.Spans(zeros, start, end, cores, zeros)
    taken = np.zeros((spans.peak_cores, 60))
    for span, lane in timeline.lanes(spans):
        taken[lane, int(start[span]) : int(end[span])] += 1
    assert taken.max() == 1
    assert taken.sum() == spans.core_seconds
    assert timeline.occupancy(spans, np.arange(61.0)) == pytest.approx(taken.sum(axis=0))


def test_points_picked_from_a_fine_grid_are_scattered_and_half_a_grid_is_not():
    def scattered(points):
        columns = {name: [str(point[i]) for point in points] for i, name in enumerate("xy")}
        return [factor.scattered for factor in find_design(columns, len(points)).factors]

    picked = [(x, (7 * x + shift) % 40) for x in range(40) for shift in (0, 1)]
    assert scattered(picked) == [True, True]
    assert scattered([(x, y) for x in range(40) for y in range(x)]) == [False, False]
