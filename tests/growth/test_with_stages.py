"""A sweep that grows, and has stages too."""

import pytest

from psesweep import Study

MESH = {"per": [], "command": "echo 1 > grid", "outputs": "grid"}
COUNT = {"per": [], "command": "echo n: $(wc -l < results.csv)", "results": "job.stdout"}


def search(runs):
    return {"minimize": "y", "runs": runs, "at_once": 3}


def test_a_stage_after_a_search_runs_once_at_its_end_also_if_points_fail(study):
    command = "[ {{ x }} != 2 ] && echo y: {{ x }}"
    sweep = study(command=command, retries=0, search=search(3), after={"count": COUNT})
    sweep.submit(limit=1)
    assert [row["attempts"] for row in sweep.results(stage="count")] == [0]
    assert sweep.submit().succeeded
    assert [(row["n"], row["attempts"]) for row in sweep.results(stage="count")] == [(3, 1)]


def test_a_search_fails_if_its_later_stage_does(study):
    sweep = study(retries=0, search=search(1), after={"count": {"per": [], "command": "exit 3"}})
    assert not sweep.submit().succeeded


def test_a_search_goes_on_after_a_source_has_given_the_same_bytes_again(study):
    study(search=search(2), before={"mesh": MESH}).submit()
    sweep = study(search=search(3), before={"mesh": MESH | {"command": "echo  1 > grid"}})
    best = sweep.submit().status.best
    assert (best.finished, best.value) == (3, 1)
    assert [row["attempts"] for row in sweep.results()] == [1, 1, 1]
    assert sweep.submit(stage="mesh", rerun=True).status.best == best


@pytest.mark.parametrize("by_folder", [False, True])
def test_a_point_whose_source_failed_stays_in_the_study(study, by_folder):
    mesh = MESH | {"per": "x", "command": "[ {{ x }} != 1 ] && echo > grid"}
    sweep = study(retries=0, search=search(3), before={"mesh": mesh})
    assert sweep.submit().succeeded
    rows = (Study(sweep.folder) if by_folder else sweep).results(sort="x")
    assert [row["status"] for row in rows] == ["blocked", "done", "done"]
