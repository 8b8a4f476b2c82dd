import numpy as np
import pytest


def test_a_power_binds_tighter_than_a_minus(columns):
    assert columns("parameters: {x: [2]}\nderived: {y: -x**2}")["y"] == ["-4"]


def test_a_parameter_may_be_named_lambda(define):
    jobs = define("command: run {{ lambda }}\nparameters: {lambda: 3}\nderived: {y: lambda * 2}")
    assert jobs.jobs().point(0) == {"lambda": "3", "y": "6"}


def test_derived_numbers_are_spelt_briefly_and_passed_values_as_written(columns):
    found = columns("""
        parameters: {x: [0.10]}
        derived:
          last: sum * 10
          sum: x + 0.2
          same: x if x > 0 else 1
          big: 2 ** 70
          flag: x > 1
        """)
    assert [column[0] for column in found.values()] == [
        *("0.10", "3", "0.3", "0.10", "1180591620717411303424", "false")
    ]


def test_an_exclusion_protects_a_derived_parameter(columns):
    found = columns("parameters: {x: [0, 1, 2]}\nderived: {y: 1 / x}\nexclude: [y > 0.9, x == 0]")
    assert found == {"x": ["2"], "y": ["0.5"]}


def test_formulas_may_use_the_replicate_and_the_seed(define):
    jobs = define("""
        parameters: {x: [1, 2]}
        replicates: 2
        derived: {short: seed % 100}
        exclude: x == 2 and replicate > 0
        """).jobs()
    assert jobs.replicate == [0, 1, 0]
    assert jobs.parameters["short"] == [str(seed % 100) for seed in jobs.seed]


def test_each_setting_may_be_an_amount_or_an_expression(define):
    jobs = define("""
        parameters: {n: [1, 4], mem: [1.5GB]}
        priority: 10 if n == 1 else -0.5
        estimate: n * 2min
        min_availability: 0.9 if n > 1 else 0
        resources:
          cpus: n
          gpus: n > 1
          memory: mem
          disk: 1GB + n * 0.1
          max_runtime: 1h 30m
        """).jobs()
    assert jobs.priority.tolist() == [10, -0.5]
    assert jobs.estimate.tolist() == [120, 480]
    assert jobs.min_availability.tolist() == [0, 0.9]
    assert (jobs.cpus.tolist(), jobs.gpus.tolist()) == ([1, 4], [0, 1])
    assert (jobs.memory.tolist(), jobs.disk.tolist()) == ([1536, 1536], [1025, 1025])
    assert jobs.max_runtime.tolist() == [5400, 5400]
    assert jobs.memory.dtype == np.int64


def test_settings_have_defaults(define):
    jobs = define("parameters: {n: 1}").jobs()
    assert np.isnan(jobs.estimate[0])
    assert (jobs.priority[0], jobs.cpus[0], jobs.memory[0], jobs.max_runtime[0]) == (0, 1, 0, 0)


@pytest.mark.parametrize("name", ["input", "output", "log", "priority", "rank", "id", "e", "range"])
def test_any_ordinary_word_can_be_a_parameter(define, name):
    text = f"command: run {{{{ {name} + 1 }}}}\nparameters: {{{name}: 3}}\npriority: {name} * 2"
    jobs = define(text).jobs()
    assert (jobs.values(0)[name], jobs.priority[0]) == ("3", 6)


@pytest.mark.parametrize(
    "rest",
    [
        "command: run {{ seed }} {{ replicate }}\nparameters: {seed: [1]}",
        "command: run {{ stream }}\nparameters: {seed: [1]}\nderived: {stream: seed + replicate}",
        "command: run {{ seed }}\nparameters: {a: [1]}\nderived: {seed: 100 + replicate}",
    ],
)
def test_a_seed_of_the_users_own_is_fine_where_replicates_differ(define, rest):
    assert len(define(f"replicates: 3\n{rest}").jobs()) == 3
