import numpy as np
import pytest

from psesweep.errors import InputError
from psesweep.planning import planner_names
from psesweep.planning.evaluator import Assignment
from psesweep.planning.literature.coallocation import TraceEvaluator, TraceProblem
from psesweep.planning.literature.traces import plan_trace
from psesweep.planning.protocol import Stop

pytestmark = pytest.mark.filterwarnings("error")


def trace_of(jobs, slots=(4, 2, 2), speed=(1, 4, 2)):
    """Each job is (arrival, runtime, width)."""
    arrival, runtime, width = np.array(jobs, float).T
    return TraceProblem(
        arrival, runtime, width.astype(int), np.array(slots), np.array(speed, float)
    )


def busy_trace(seed, jobs=14, widest=11):
    rng = np.random.default_rng(seed)
    columns = [rng.integers(*span, jobs) for span in [(0, 60), (0, 90), (1, widest + 1)]]
    return trace_of(np.transpose(columns), slots=(4, 2, 2, 3), speed=(1, 4, 2, 2))


def score(trace, result):
    return TraceEvaluator(trace).score_ends(result.pool[None], result.end[None])[0]


@pytest.mark.parametrize("name", planner_names())
def test_every_planner_gives_a_feasible_placement(name):
    for trace in busy_trace(0), trace_of([(0, 0, 1)]):
        result, cores = plan_trace(trace, name, Stop(iterations=1))
        slowest = np.where(cores > 0, trace.speed, np.inf).min(axis=1)
        assert (cores.sum(axis=1) == trace.width).all()
        assert (result.start >= trace.arrival).all()
        assert result.end - result.start == pytest.approx(trace.runtime / slowest)
        running = (result.start <= result.start[:, None]) & (result.start[:, None] < result.end)
        assert (running @ cores <= trace.slots).all()
        assert result.lower_bound <= result.makespan == result.end.max()


@pytest.mark.parametrize(
    ("width", "cores", "end"), [(2, [0, 2, 0], 15), (3, [0, 1, 2], 25), (7, [4, 1, 2], 45)]
)
def test_a_wide_job_spans_clusters_at_the_slowest_ones_speed(width, cores, end):
    result, held = plan_trace(trace_of([(5, 40, width)]), "mct", Stop())
    assert (held.tolist(), result.end.tolist(), result.lower_bound) == ([cores], [end], end)


def test_a_job_borrows_idle_cores_rather_than_wait():
    trace = trace_of([(0, 100, 3), (0, 10, 3)], slots=(4, 2), speed=(1, 2))
    result, cores = TraceEvaluator(trace).place(Assignment(np.array([0, 0])))
    assert (cores.tolist(), result.start.tolist()) == ([[3, 0], [1, 2]], [0, 0])


def test_clusters_of_one_speed_are_joined_only_when_needed():
    trace = trace_of([(0, 9, 3), (0, 9, 3), (0, 9, 2)], slots=(4, 4), speed=(1, 1))
    assert plan_trace(trace, "mct", Stop())[1].tolist() == [[3, 0], [0, 3], [1, 1]]


def test_the_bound_counts_the_work_that_arrives_late():
    trace = trace_of([(0, 1, 1)] + [(100, 8, 2)] * 10)
    assert TraceEvaluator(trace).lower_bound == 100 + 160 / 16


def test_a_population_is_scored_as_its_plans_are_placed():
    trace = busy_trace(1)
    evaluator = TraceEvaluator(trace)
    pools = np.array([evaluator.workload.etc.argmin(axis=1), np.zeros(14, int)])
    one_by_one = [score(trace, evaluator.plan(Assignment(pool))) for pool in pools]
    assert evaluator.scores(pools) == pytest.approx(one_by_one)


@pytest.mark.parametrize("name", ["aco", "ga", "gwo"])
def test_searches_improve_on_a_trace_and_repeat(name):
    trace = busy_trace(2, jobs=30, widest=3)
    first, later, again = (plan_trace(trace, name, Stop(iterations=n))[0] for n in [0, 30, 30])
    assert score(trace, later) < score(trace, first)
    assert later.end.tolist() == again.end.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_aco_is_fitter_than_greedy_and_ends_no_later(seed):
    trace = busy_trace(seed, jobs=30)
    aco, greedy = (plan_trace(trace, name, Stop(iterations=3))[0] for name in ["aco", "greedy"])
    assert score(trace, aco) < score(trace, greedy)
    assert aco.makespan <= greedy.makespan


def test_a_huge_machine_is_refused_before_any_core_is_laid_out():
    with pytest.raises(InputError, match="too many to plan"):
        plan_trace(trace_of([(0, 1, 1)], slots=(10**12,), speed=(1,)), "mct", Stop())
