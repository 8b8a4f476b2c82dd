"""`estimate`, and the history that feeds it."""

import json

import pytest

from psesweep import InputError

POINTS = [(n, exact) for n in ("1e1", "20", "40", "80") for exact in ("true", "false")]
SECONDS = [float(n) * (9.5 if exact == "true" else 1) for n, exact in POINTS]
HISTORY = "n,exact,pool,seconds\n" + "".join(
    f"{n},{exact},{pool},{seconds * slowdown}\n"
    for (n, exact), seconds in zip(POINTS, SECONDS, strict=True)
    for pool, slowdown in (("fast", 3), ("slow", 1))
)


@pytest.fixture
def estimate(study, tmp_path):
    def with_history(text, encoding="utf-8"):
        (tmp_path / "earlier.csv").write_bytes(text.encode(encoding))
        return study("history: earlier.csv").estimate()

    return with_history


def test_the_rows(study, psesweep, tmp_path):
    study("estimate: 10 * n")
    rows = json.loads(psesweep("estimate", "sweep.yaml", "--format", "json").stdout)
    times = [f"{what}.{pool}" for what in ("seconds", "low", "high") for pool in ("fast", "slow")]
    assert list(rows[0]) == ["id", "n", "exact", *times]
    assert [(row["seconds.fast"], row["seconds.slow"]) for row in rows[:3:2]] == [
        (25, 100),
        (50, 200),
    ]
    assert all(row["low.slow"] < row["seconds.slow"] < row["high.slow"] for row in rows)
    assert not (tmp_path / "runs").exists()


def test_it_says_when_nothing_is_known(study, notices):
    assert [row["n"] for row in study().estimate("n > 40")] == [80, 80]
    assert notices[0].startswith("Nothing is known")


def test_inputs_take_their_size_over_the_bandwidth(study, tmp_path):
    for name, size in (("true", 5_000_000), ("false", 0)):
        (tmp_path / name).write_bytes(bytes(size))
    pools = "pools: {far: {slots: 1, bandwidth: 0.1}, near: {slots: 1}}"
    swept = study('estimate: 10\ninputs: ["{{ exact }}"]', pools)
    large, empty = swept.estimate()[:2]
    assert (large["seconds.far"], large["seconds.near"], empty["seconds.far"]) == (60, 10, 10)
    assert {job["pool"] for job in swept.plan().document()["jobs"][::2]} == {"near"}


def test_history_overrules_the_declared_speeds(estimate, notices):
    rows = estimate(HISTORY)
    assert [row["seconds.slow"] for row in rows] == pytest.approx(SECONDS, rel=0.03)
    assert [row["seconds.fast"] / 3 for row in rows] == pytest.approx(SECONDS, rel=0.03)
    assert not notices


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (HISTORY.replace("\n", "\r\n"), "utf-8-sig"),
        (HISTORY.replace(",", ";").replace(".", ","), "utf-8"),
        (HISTORY.replace(",", "\t"), "utf-8"),
        (HISTORY.upper().replace("1E1", "10.0"), "utf-8"),
        ("Timings of May\n\n" + HISTORY.replace(",", ", ") + "20,true,fast,\n,,,\n", "utf-8"),
        (HISTORY.replace("\n", ",note\n"), "utf-8"),
    ],
    ids=["excel", "decimal commas", "tabs", "respelt", "by hand", "another column"],
)
def test_history_as_people_save_it_gives_the_same_estimates(estimate, notices, text, encoding):
    assert list(estimate(text, encoding)) == list(estimate(HISTORY))
    assert not notices


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (HISTORY.replace("exact", "precise"), "has no column for 'exact'"),
        (HISTORY.replace("fast", "quick"), "names 'quick', but the pools are 'fast', 'slow'"),
        ("n,exact,pool,seconds\n", "holds no timings"),
    ],
)
def test_history_that_does_not_fit_the_sweep_is_pointed_out(estimate, notices, text, doubt):
    estimate(text)
    assert doubt in notices[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HISTORY.replace("seconds", "secnods"), "line 1: there is no column 'seconds'"),
        (HISTORY + "20,true,fast,1h\n", "line 18: 'seconds' must be a number"),
        (HISTORY + "20,true,fast,-1\n", "line 18: 'seconds' cannot be negative"),
    ],
)
def test_bad_history_is_refused(estimate, text, cause):
    with pytest.raises(InputError, match=cause):
        estimate(text)


@pytest.mark.parametrize(("name", "cause"), [("gone.csv", "there is no"), (".", "holds no study")])
def test_history_that_is_not_there_is_refused(study, name, cause):
    with pytest.raises(InputError, match=f"sweep.yaml, line .*{cause}"):
        study(f"history: {name}").estimate()
