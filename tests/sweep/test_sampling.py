from collections import Counter

import numpy as np
import pytest

from psesweep.sweep import load

UNIT = {"uniform": [0, 1]}
LAWS = {
    "u": {"uniform": [2, 4]},
    "l": {"loguniform": [1e-4, 1]},
    "n": {"normal": [10, 2]},
    "i": {"integer": [1, 4]},
    "c": {"choice": ["1.10", "x"]},
}


def sample(method, count, parameters, seed=0):
    keys = {"method": method, "count": count, "seed": seed, "parameters": parameters}
    return load({"command": "run", "sample": keys}).jobs()


def numbers(jobs, name):
    return np.array(jobs.parameters[name], dtype=float)


@pytest.mark.parametrize(
    ("method", "last"),
    [
        ("sobol", "2.50107751782 0.00145695826712 7.77473630872 2 x"),
        ("lhs", "3.41788004055 0.131836310573 10.9291722984 2 x"),
        ("random", "3.92516028385 0.00692221821506 11.3628741465 1 1.10"),
    ],
)
def test_samples_never_change(method, last):
    assert list(sample(method, 7, LAWS, seed=3).point(6).values()) == last.split()


@pytest.mark.parametrize("method", ["sobol", "random"])
@pytest.mark.parametrize("count", [1, 5, 64])
def test_a_higher_count_keeps_the_earlier_points(method, count):
    assert sample(method, 100, LAWS).ids[:count] == sample(method, count, LAWS).ids


@pytest.mark.parametrize("method", ["sobol", "lhs", "random"])
def test_the_seed_changes_the_points_and_the_order_of_parameters_does_not(method):
    ids = sample(method, 8, LAWS).ids
    assert sample(method, 8, dict(reversed(LAWS.items()))).ids == ids
    assert not set(sample(method, 8, LAWS, seed=1).ids) & set(ids)


@pytest.mark.parametrize("method", ["sobol", "lhs"])
def test_each_of_equal_strata_holds_one_point(method):
    jobs = sample(method, 64, dict.fromkeys("abc", UNIT))
    for name in "abc":
        assert sorted((numbers(jobs, name) * 64).astype(int)) == list(range(64))


def test_sobol_points_fill_a_plane_evenly():
    jobs = sample("sobol", 64, dict.fromkeys("ab", UNIT))
    squares = (numbers(jobs, "a") * 8).astype(int) * 8 + (numbers(jobs, "b") * 8).astype(int)
    assert sorted(squares) == list(range(64))


@pytest.mark.parametrize("method", ["sobol", "lhs", "random"])
def test_each_distribution_has_its_shape(method):
    jobs = sample(method, 4096, LAWS)
    assert np.quantile(numbers(jobs, "u"), [0, 0.5, 1]) == pytest.approx([2, 3, 4], abs=0.05)
    assert np.median(np.log10(numbers(jobs, "l"))) == pytest.approx(-2, abs=0.1)
    assert (numbers(jobs, "n").mean(), numbers(jobs, "n").std()) == pytest.approx((10, 2), abs=0.1)
    assert Counter(jobs.parameters["i"]) == pytest.approx(dict.fromkeys("1234", 1024), rel=0.1)
    assert set(jobs.parameters["c"]) == {"1.10", "x"}
    assert abs(np.corrcoef(numbers(jobs, "u"), numbers(jobs, "n"))[0, 1]) < 0.05
