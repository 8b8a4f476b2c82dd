"""Were a limit not applied before the work, these would not end."""

import pytest

from psesweep.errors import InputError
from psesweep.sweep import load

X = "parameters: {x: [9]}\n"
ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 25)
)
DEEP_ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 500))
DOUBLING_TEXT = "derived:\n  a0: str(x)\n" + "".join(
    f"  a{n}: a{n - 1}.lower() + 'x' + a{n - 1}.lower()\n" for n in range(1, 60)
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("parameters: {x: {range: [1, 5000001]}}", "5,000,001 jobs"),
        ("parameters: {x: {range: [0, 1, 1e-300]}}", "about 1e300 jobs"),
        ("parameters: {x: {range: [0, 1, 1e-999999999]}}", "cannot be 0"),
        ("parameters: {x: {logspace: [1, 2, 1e12]}}", "--max-jobs"),
        ("sample: {count: 1e12, parameters: {u: {uniform: [0, 1]}}}", "--max-jobs"),
        (X + "replicates: 1e12", "(replicates)"),
        ("parameters:\n" + "".join(f"  p{n}: [1, 2]\n" for n in range(99)), "--max-jobs"),
        (ALIAS_BOMB, "alias"),
        (DEEP_ALIASES, "nested"),
        ("a: &a [*a]", "alias"),
        ("a: " + "[" * 100_000, "nest"),
        (X + "derived: {y: 9**9**9}", "too large"),
        (X + "derived: {y: x**x**x}", "too large"),
        (X + "priority: factorial(10**9)", "too large"),
        (X + DOUBLING_TEXT, "too large"),
        (X + "priority: " + "(" * 4000 + "1" + ")" * 4000, "nested"),
        (X + "priority: " + "-" * 4000 + "1", "nested"),
        (X + "command: run {{ 9**9**9 }}", "too large"),
        (X + "command: run {{ 'ab' * 10**12 }}", "too large"),
        (X + "command: run {{ " + "(" * 4000 + "1" + ")" * 4000 + " }}", "nested"),
        (
            X + "command: a {% for a in range(99999) %}{% for b in range(99999) %}"
            "{% endfor %}{% endfor %}",
            "too large",
        ),
    ],
    ids=lambda text: text[-40:],
)
def test_input_past_a_limit_is_refused(refusal, text, cause):
    assert cause in refusal(text).cause


def test_the_job_limit_can_be_moved(define, refusal):
    text = "parameters: {x: [1, 2, 3]}\nreplicates: 2"
    assert "3 (x) × 2 (replicates)" in refusal(text, max_jobs=5).cause
    assert len(define(text, max_jobs=6).jobs()) == 6


def test_a_long_table_is_counted_before_it_is_read(define, refusal):
    text = "table: t.csv\nparameters: {y: {range: [1, 100]}}"
    unreadable = "x\n" + "1\n" * 100_000 + '"'
    assert "each crossed with 100 jobs" in refusal(text, {"t.csv": unreadable}).cause
    assert len(define(text, {"t.csv": "x\n1\n" + ",\n" * 200_000}).jobs()) == 100


def test_loading_lists_no_values(define):
    definition = define("parameters: {x: {range: [1, 1e15]}}", max_jobs=10**15)
    assert definition.sweep.parameters == ("x",)


def test_a_python_range_is_counted_before_it_is_listed():
    with pytest.raises(InputError, match="1,000,000,000,000 jobs"):
        load({"command": "run", "parameters": {"x": range(10**12)}})


def test_a_mapping_that_holds_itself_is_refused():
    sweep = {"command": "run"}
    sweep["parameters"] = sweep
    with pytest.raises(InputError, match="nested"):
        load(sweep)
