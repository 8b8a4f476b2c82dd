"""The five tasks and three nodes of Tong, Li, Xiao and Qin's tables 1 to 3."""

from dataclasses import replace

import pytest

from psesweep.planning import plan
from tests.planning.literature.problems import matrix

EXAMPLE = matrix(
    [[3, 5, 8], [6, 8, 11], [2, 5, 4], [3, 6, 2], [5, 3, 7]],
    availability=[0.98, 0.86, 0.6],
    min_availability=[0.5, 0.6, 0.7, 0.82, 0.99],
)


def test_ssac_gives_the_papers_schedule_of_13():
    result = plan(EXAMPLE, "ssac")
    assert (result.makespan, result.pool.tolist()) == (13, [0, 1, 0, 0, 0])


def test_ssac_does_so_in_whatever_order_the_tasks_come():
    backwards = replace(
        EXAMPLE, etc=EXAMPLE.etc[::-1], min_availability=EXAMPLE.min_availability[::-1]
    )
    assert plan(backwards, "ssac").pool.tolist() == [0, 0, 0, 1, 0]


@pytest.mark.parametrize("seed", range(10))
def test_h2aco_reaches_10_on_nodes_that_are_available_enough(seed):
    result = plan(EXAMPLE, "h2aco", seed=seed)
    assert result.makespan == 10
    assert (EXAMPLE.availability[result.pool[:4]] >= EXAMPLE.min_availability[:4]).all()
    assert result.pool[4] == EXAMPLE.availability.argmax()


def test_h2aco_moves_jobs_to_safer_pools_where_that_costs_no_time():
    problem = matrix([[10, 10, 10]] + [[1, 1, 1]] * 8, availability=[0.5, 0.99, 0.9])
    result = plan(problem, "h2aco")
    assert result.makespan == 10
    assert 0 not in result.pool
    assert 0 in plan(problem, "banerjee").pool
