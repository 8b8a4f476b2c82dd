import math

import numpy as np
import pytest

from psesweep import InputError, Study
from psesweep.analysis.sensitivity import factors_of, sensitivity_of
from psesweep.model.sensitivity import Design
from psesweep.sweep import load
from psesweep.sweep.design import design_of

GRID = {"parameters": {"a": [-1, 0, 1], "b": [-1, 1], "c": [1, 2, 4, 8]}}
UNIT = {"uniform": [-1, 1]}


def analysed(sweep, function, design=None):
    definition = load({"command": "run", **sweep})
    parameters = definition.jobs().parameters
    numbers = {name: np.array(column, float) for name, column in parameters.items()}
    values = function(**numbers)
    factors = factors_of(parameters, len(values), design or design_of(definition.sweep))
    found = sensitivity_of(factors, values)
    return found, {effect.parameter: effect for effect in found.effects}


def said(found):
    return " ".join([*found.notes, *found.design_notes])


def sample(count, **parameters):
    return {"sample": {"count": count, "parameters": parameters}}


@pytest.mark.parametrize("scale", [1, 1e300])
def test_a_full_grid_is_exact(scale):
    found, effects = analysed(GRID, lambda a, b, c: scale * (5 + a + 2 * a * b))
    assert (found.exact, found.trusted, found.fit) == (True, True, 1)
    assert [e.first for e in effects.values()] == [(0.2,) * 3, (0,) * 3, (0,) * 3]
    assert [e.total.value for e in effects.values()] == [1, 0.8, 0]
    assert effects["a"].curve.values == ["-1", "0", "1"]
    assert effects["a"].curve.mean / scale == pytest.approx([4, 5, 6])


def test_replicates_are_averaged_and_their_noise_gives_intervals():
    noise = np.random.default_rng(0).normal(0, 0.5, 24 * 5)
    found, effects = analysed(GRID | {"replicates": 5}, lambda a, b, c: a + 2 * a * b + noise)
    assert (found.points, found.exact) == (24, True)
    assert 0.1 < effects["a"].first.low < 0.2 < effects["a"].first.high < 0.3
    assert effects["c"].total.low == 0 < effects["c"].total.value


def test_a_hole_in_a_grid_is_filled():
    def function(a, b, c):
        return np.where((a == 1) & (b == 1) & (c == 2), math.nan, a + 2 * a * b)

    found, effects = analysed(GRID, function)
    assert (found.exact, found.trusted) == (False, True)
    assert effects["a"].first.value == pytest.approx(0.2, abs=0.005)


def test_a_model_gives_the_indices_under_the_samples_distributions():
    sweep = sample(48, a={"normal": [0, 1]}, b=UNIT, c={"choice": [-1, 1]}, idle=UNIT)
    found, effects = analysed(sweep, lambda a, b, c, idle: a + 3 * b * c)
    assert found.trusted
    truths = {"a": (0.25, 0.25), "b": (0, 0.75), "c": (0, 0.75), "idle": (0, 0)}
    for name, truth in truths.items():
        for index, value in zip((effects[name].first, effects[name].total), truth, strict=True):
            assert index.value == pytest.approx(value, abs=0.01)
            assert index.low <= value <= index.high
    curve = effects["a"].curve
    assert curve.mean == pytest.approx(np.array(curve.values, float), abs=0.05)


def test_noise_alone_is_not_trusted():
    noise = np.random.default_rng(0).normal(size=30)
    found, effects = analysed(sample(30, a=UNIT, b=UNIT), lambda a, b: noise)
    assert not found.trusted
    assert "too poor to trust" in said(found)
    assert effects["a"].total.high - effects["a"].total.low > 0.5


def test_zipped_parameters_count_as_one():
    sweep = {"parameters": {"a": [1, 1, 2, 2], "b": [1, 2, 1, 3], "c": [0, 1]}, "zip": ["a", "b"]}
    found, effects = analysed(sweep, lambda a, b, c: a * b)
    assert found.exact
    assert effects["b, a"].first.value == 1
    assert "not independent" in said(found)


SQUARE = {"parameters": {"a": {"range": [1, 6]}, "b": {"range": [1, 6]}}}


@pytest.mark.parametrize(
    ("sweep", "design", "cause"),
    [
        (SQUARE | {"exclude": "a + b == 2"}, None, "'exclude'"),
        (SQUARE | {"exclude": "abs(a - b) > 1"}, Design(), "a with b"),
        (SQUARE | {"exclude": "a > b"}, Design(searched=True), "a search"),
    ],
)
def test_dependent_parameters_are_named(sweep, design, cause):
    found, _ = analysed(sweep, lambda a, b: a + b, design)
    assert not found.trusted
    assert "not independent" in said(found)
    assert cause in said(found)


def test_a_tables_row_names_are_no_factor():
    a, b = np.indices((4, 5)).reshape(2, -1)
    columns = {"name": [f"case {row}" for row in range(20)], "a": a.astype(str), "b": b.astype(str)}
    found = sensitivity_of(factors_of(columns, 20, Design()), 1.0 * a)
    assert [(e.parameter, e.total.value) for e in found.effects] == [("a", 1), ("b", 0)]


@pytest.mark.parametrize(
    ("sweep", "function", "message"),
    [
        (sample(5, a=UNIT, b=UNIT), lambda a, b: a, "too few runs to say anything"),
        (sample(12, a=UNIT, b=UNIT), lambda a, b: a, "first impression"),
        (GRID, lambda a, b, c: 0 * a + 0.1, "the same at all 24 points"),
        (GRID, lambda a, b, c: np.where(a < 0, c, math.inf), "Only one value of a"),
        (GRID, lambda a, b, c: np.where(a < 1, c, math.nan), "Only 2 of the 3 values of a"),
    ],
)
def test_it_says_when_there_is_little_to_say(sweep, function, message):
    found, _ = analysed(sweep, function)
    assert not found.trusted
    assert message in said(found)


def test_a_study_with_failures_text_and_derived_parameters(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = '{"a": {{ twice }}, "word": "x", "odd": NaN, "same": 1}'
    sweep = {
        "command": f"echo '{result}' > r.json; test {{{{ a }}}} != 3",
        "results": "r.json",
        "retries": 0,
        "parameters": {"a": [1, 2, 3], "method": ["cg", "lu"]},
        "derived": {"twice": "2 * a"},
    }
    notices = []
    study = Study(sweep, mock=True, notify=notices.append)
    with pytest.raises(InputError, match="No job is done"):
        study.sensitivity()
    study.submit()
    rows = [(row["field"], row["parameter"], row["total"]) for row in study.sensitivity()]
    assert rows == [("result.a", "a", 1), ("result.a", "method", 0)]
    assert "Left out: 2 failed jobs." in notices
    assert len(Study(study.folder, notify=notices.append).sensitivity("method == 'lu'")) == 1
    for field, message in (("word", "no finite number"), ("sane", "Did you mean 'same'")):
        with pytest.raises(InputError, match=message):
            study.sensitivity(fields=field)
