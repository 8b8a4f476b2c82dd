import itertools

import numpy as np
import pytest

from psesweep.planning import plan
from psesweep.planning.evaluator import Evaluator
from psesweep.planning.literature import colonies
from psesweep.planning.literature.clustering import fuzzy_c_means
from tests.planning.literature.problems import matrix, random_matrix, running, shares

ONE_WAY = matrix([[5, np.inf]])


@pytest.mark.parametrize(
    ("colony", "used", "unused"),
    [
        (colonies.Ritchie, 0.75 + 1, 0.75),
        (colonies.Mathiyalagan, 0.4 + 2 * 0.4 / 1.4, 0.4),
        (colonies.MathiyalaganEnhanced, 1.16 / 1.4 + 2 * 0.16 / 1.4, 1.16 / 1.4),
        (colonies.Banerjee, 0.5 + 1, 1),
        (colonies.Fidanova, 0.5 + 0.5, 0.5),
        (colonies.Palmieri, 0.8 + 0.2, 0.8),
    ],
)
def test_each_update_rule_on_a_path_that_every_ant_takes(colony, used, unused):
    assert running(colony, ONE_WAY).trail[0] == pytest.approx([used, unused])


def test_lorpunmanees_ants_wear_down_the_paths_that_they_use():
    assert running(colonies.Lorpunmanee, ONE_WAY, 1).trail[0] == pytest.approx([2 + 0.9**10, 1])


def best_change(problem, result, swaps):
    """The least makespan that one transfer, or one swap, would give."""
    jobs, pools = problem.etc.shape
    changed = []
    for job, other in itertools.product(range(jobs), range(jobs if swaps else pools)):
        changed.append(pool := result.pool.copy())
        if swaps:
            pool[[job, other]] = pool[[other, job]]
        else:
            pool[job] = other
    evaluator = Evaluator(problem)
    return evaluator.scores(np.array(changed)).min() / evaluator.score(result.pool)


def test_kousalya_exhausts_transfers_and_ritchie_swaps_too():
    problem = random_matrix(40, 4)
    kousalya, ritchie = (plan(problem, name, iterations=0) for name in ["kousalya", "ritchie"])
    assert best_change(problem, kousalya, swaps=False) == pytest.approx(1)
    assert best_change(problem, kousalya, swaps=True) < 0.999
    assert best_change(problem, ritchie, swaps=True) == pytest.approx(1)


def test_fidanova_takes_the_free_pool_however_slow():
    problem = matrix([[1, 100]], ready=[[5], [0]])
    assert plan(problem, "fidanova", iterations=0).makespan == 100
    assert plan(problem, "kousalya", iterations=0).makespan == 6


def test_palmieri_lets_short_jobs_finish_first():
    problem = random_matrix(30, 2)
    assert plan(problem, "palmieri").end.sum() < 0.7 * plan(problem, "banerjee").end.sum()


def test_qaco_prefers_the_reliable_pool():
    problem = matrix(np.ones((40, 2)), slots=[40, 40], availability=[0.5, 1])
    assert shares(plan(problem, "qaco"), 2)[1] > 0.9
    assert shares(plan(problem, "banerjee"), 2)[1] < 0.7


def test_helmys_jobs_of_one_class_share_a_trail():
    problem = matrix([[1, 1]] * 6 + [[100, 150]] * 6, slots=[12, 12])
    assert running(colonies.Helmy, problem, 3).trail[:6].std(axis=0).max() < 1e-6
    assert running(colonies.Banerjee, problem, 3).trail[:6].std(axis=0).max() > 0.01


def test_fuzzy_c_means_splits_a_point_between_two_clumps():
    points = np.array([0, 0.1, -0.1, 10, 10.1, 9.9, 5])[:, None]
    membership = fuzzy_c_means(points, 2, np.random.default_rng(0))
    assert membership[0] @ membership[3] < 0.02
    assert membership[6] == pytest.approx([0.5, 0.5], abs=0.01)


@pytest.mark.parametrize("name", ["mathiyalagan", "mathiyalagan-enhanced", "banerjee", "qaco"])
def test_trails_teach_the_ants(name):
    problem = random_matrix(60, 4)
    first, later = (plan(problem, name, iterations=count).makespan for count in [0, 30])
    assert later < 0.97 * first


def test_ants_start_from_the_lasting_trails():
    problem = matrix(np.ones((40, 2)), slots=[40, 40], pheromone=[[0.01, 1]] * 40)
    assert shares(plan(problem, "banerjee", iterations=0), 2)[1] > 0.9
