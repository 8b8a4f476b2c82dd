"""A study that any release stored opens, whole, in this one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from psesweep import InputError, Study, StudyError
from psesweep.store.schema import FORMAT_VERSION

STUDIES = Path(__file__).parents[1] / "studies"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def saved(request, tmp_path):
    shutil.unpack_archive(STUDIES / f"format-{request.param}.zip", tmp_path)
    return Study(tmp_path / "sweep.yaml", dir=tmp_path / "study")


def test_a_saved_study_opens_whole(saved, tmp_path):
    rows, expected = saved.results(all=True), json.loads((tmp_path / "rows.json").read_text())
    assert [(row["x"], row["status"], row["y"]) for row in rows] == [
        (1, "stale", 10),
        (2, "done", 200),
        (3, "failed", None),
        (5, "new", None),
        (4, "done", 40),
    ]
    for row, then in zip(rows, expected, strict=True):
        assert (row | {"folder": None}).items() >= then.items()
    assert Path(rows[1]["folder"], "result.json").read_text() == '{"y": 200}\n'
    assert [(group.cause, group.stderr) for group in saved.explain()] == [("exit 3", "bad mesh")]
    assert saved.status().eta_seconds > 0
    assert saved.report().exists()


@pytest.mark.condor
def test_a_saved_study_carries_on(saved):
    saved.submit()
    assert [(row["y"], row["attempts"]) for row in saved.results()] == [
        (100, 2),
        (200, 2),
        (None, 2),
        (500, 1),
    ]


def test_a_newer_format_is_refused_and_left_untouched(saved, tmp_path):
    database = tmp_path / "study/study.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}")
    before = database.read_bytes()
    for use in (saved.status, saved.results, saved.submit, saved.cancel):
        with pytest.raises(InputError, match="a newer psesweep wrote this study"):
            use()
    assert database.read_bytes() == before


def test_a_damaged_store_is_named(saved, tmp_path):
    (tmp_path / "study/study.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StudyError, match=r"study\.db"):
        saved.status()
