import json
import shutil

import pytest

from psesweep import Study
from psesweep.workspace.registry import register
from tests.driving import wait_until

NOTHING = dict.fromkeys(("new", "queued", "running", "held", "done", "failed", "cancelled"), 0)


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def finished(tmp_path):
    def run(file, keys=""):
        (tmp_path / file).write_text(
            f"command: exit {{{{ x }}}}\nparameters: {{x: [0, 1]}}\n{keys}"
        )
        study = Study(tmp_path / file, mock=True)
        study.submit()
        register(study.folder)
        return study.folder

    return lambda file, keys="": run(file, f"retries: 0\n{keys}")


@pytest.fixture
def listed(psesweep):
    def run():
        ran = psesweep("list", "--format", "json")
        assert ran.returncode == 0, ran.stderr
        return json.loads(ran.stdout), ran.stderr

    return run


def test_with_no_studies_it_says_so(psesweep, listed):
    assert "no studies" in psesweep("list").stderr
    assert listed() == ([], "")


def test_each_study_has_one_row_and_the_latest_is_first(finished, listed):
    first = finished("first.yaml")
    second = finished("second.yaml", "name: other\nsuccess: x > 5")
    register(second / ".." / second.name)
    rows, said = listed()
    assert [(row["name"], row["folder"]) for row in rows] == [
        ("other", str(second)),
        ("first", str(first)),
    ]
    assert rows[0].items() >= (NOTHING | {"failed": 2, "mock": True}).items()
    assert rows[1].items() >= (NOTHING | {"done": 1, "failed": 1}).items()
    assert not said


def test_it_follows_a_running_study(either, listed):
    either.write("command: GATE\nreplicates: 2\nstragglers: wait\n")
    submit = either.start("submit")
    wait_until((either.study / "study.db").exists)
    register(either.study)
    wait_until(lambda: listed()[0][0]["running"] == 2)
    either.open_gate()
    assert submit.wait(120) == 0
    assert listed()[0][0].items() >= (NOTHING | {"done": 2}).items()


def test_a_study_that_has_gone_is_reported_once_and_may_come_back(finished, listed, tmp_path):
    folder = finished("a.yaml")
    folder.rename(tmp_path / "moved")
    rows, said = listed()
    assert not rows
    assert "deleted or moved" in said
    assert listed() == ([], "")
    (tmp_path / "moved").rename(folder)
    assert len(listed()[0]) == 1


def test_damage_to_one_study_or_entry_hides_no_other(finished, listed, state):
    sound = finished("a.yaml")
    damaged = shutil.copytree(sound, sound.with_name("damaged"))
    (damaged / "study.db").write_bytes(b"not a database" * 100)
    register(damaged)
    for name, content in (("empty", b""), ("torn", b"/\0\0")):
        (state / f"psesweep/studies/{name}.study").write_bytes(content)
    rows, said = listed()
    assert [(row["name"], row["done"]) for row in rows] == [("damaged", None), ("a", 1)]
    assert "psesweep rebuild" in said


def test_a_state_folder_that_cannot_be_written_stops_nothing(finished, listed, state):
    state.write_text("a file")
    assert (finished("a.yaml") / "study.db").exists()
    assert listed() == ([], "")
