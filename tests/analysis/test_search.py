import math

import numpy as np
import pytest

from psesweep.analysis.search import Search
from tests.search_spaces import run_search, space_of

SQUARE = "{x: {uniform: [0, 1]}, y: {uniform: [0, 1]}}"


def bowl(point):
    return (float(point["x"]) - 0.3) ** 2 + (float(point["y"]) - 0.6) ** 2


def distinct(results):
    return len({tuple(point.values()) for point, _ in results})


def test_it_finds_the_best_of_a_grid_too_large_to_list():
    space = space_of(
        "parameters: {n: {range: [1, 1e12]}, method: [cg, gmres, lu]}\nexclude: n < 1e11",
        "{rate: {loguniform: [1e-6, 1]}}",
    )

    def cost(point):
        n, exponent = int(point["n"]) / 1e12, math.log10(float(point["rate"]))
        return (n - 0.7) ** 2 + (exponent + 4) ** 2 / 36 + (point["method"] != "lu")

    results = run_search(Search(space), cost, runs=45, at_once=4)
    assert min(value for _, value in results) < 1e-3
    assert min(int(point["n"]) for point, _ in results) >= 1e11


def test_it_runs_each_point_once_until_none_is_left():
    space = space_of("parameters: {x: {range: [0, 5]}, y: {range: [0, 5]}}\nexclude: x > y")
    results = run_search(Search(space), bowl, runs=100, at_once=3)
    assert len(results) == distinct(results) == 21
    assert Search(space).pick(5, results[:-1], [results[-1][0]]) == []


def test_it_finds_the_few_points_that_exclude_leaves():
    space = space_of("parameters: {x: {range: [1, 99]}, y: {range: [1, 99]}}\nexclude: x * y != 91")
    assert sorted(int(point["x"]) for point in Search(space).pick(9, [])) == [1, 7, 13, 91]


@pytest.mark.parametrize(
    ("works", "best", "most_failures"),
    [
        pytest.param(lambda x: x < 0.6, 0, 3, id="the best is far from the failures"),
        pytest.param(lambda x: x > 0.5, 0.04, 18, id="all further gains lie among the failures"),
    ],
)
def test_it_stays_away_from_failures(works, best, most_failures):
    def cost(point):
        return bowl(point) if works(float(point["x"])) else None

    values = [value for _, value in run_search(Search(space_of("", SQUARE)), cost, 50, 4)]
    assert values[20:].count(None) <= most_failures
    assert min(value for value in values if value is not None) < best + 0.01


def test_a_new_search_resumes_and_allows_for_pending_points():
    space = space_of("", SQUARE)
    results = [(point | {"derived": "1"}, bowl(point)) for point in Search(space, 1).pick(12, [])]
    results.append(({"x": "7", "y": "7"}, -1.0))
    together = Search(space, 1).pick(3, results)
    assert bowl(together[0]) < 0.01
    assert Search(space, 1).pick(1, results, together[:2]) == together[2:]
    places = np.array([space.candidate(point) for point in together])
    assert np.linalg.norm(places[0] - places[1]) > 0.01
    assert Search(space, 2).pick(1, []) != Search(space, 1).pick(1, [])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values",
    [
        [None],
        [1.0],
        [1.0, None],
        [0, 0, 0, 1],
        [-math.inf],
        [-math.inf, 2.0],
        [math.nan, math.inf, -math.inf, 1e308, -1e308, 5e-324, 0.0],
    ],
)
def test_it_copes_with_ties_and_values_that_are_no_numbers(values):
    cycle = iter(values * 16)
    results = run_search(Search(space_of("", SQUARE)), lambda _: next(cycle), runs=16, at_once=2)
    assert distinct(results) == 16


def test_it_learns_from_the_columns_of_a_table():
    rows = [(n, x / 19, y / 19) for n, (x, y) in enumerate(np.ndindex(20, 20))]
    table = "name,x,y\n" + "".join(f"row{n},{x:.3f},{y:.3f}\n" for n, x, y in rows)
    results = run_search(Search(space_of(table=table)), bowl, runs=25, at_once=2)
    assert min(value for _, value in results) < 0.002
