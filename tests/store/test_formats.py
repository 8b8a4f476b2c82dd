"""A study that any release stored opens, whole, in this one."""

import itertools
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from psesweep import InputError, Study, StudyError
from psesweep.store.database import Store
from psesweep.store.metadata import NAMES
from psesweep.store.schema import FORMAT_VERSION
from tests.forking import PROCESSES
from tests.store.dying import migrate_and_die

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


def test_a_saved_study_is_read_from_its_folder_alone_and_left_as_it_is(saved, tmp_path):
    rows, before = saved.results(all=True), (tmp_path / "study/study.db").read_bytes()
    for source in ("sweep.yaml", "solve.sh", "deck.txt.j2"):
        (tmp_path / source).unlink()
    alone = Study(tmp_path / "study")
    assert alone.results(all=True) == rows
    assert (alone.status().counts["stale"], alone.explain()[0].cause) == (1, "exit 3")
    assert alone.report().exists()
    assert (tmp_path / "study/study.db").read_bytes() == before


def dump(database):
    with closing(sqlite3.connect(database)) as connection:
        return [connection.execute("PRAGMA user_version").fetchone(), *connection.iterdump()]


@pytest.mark.parametrize("archive", ["format-1.zip", "format-1-queued.zip"])
def test_a_migration_keeps_all_that_was_stored_wherever_it_is_interrupted(archive, tmp_path):
    shutil.unpack_archive(STUDIES / archive, tmp_path)
    (database,) = tmp_path.rglob("study.db")
    before = dump(database)
    with closing(sqlite3.connect(database)) as connection:
        notes = {name: json.loads(text) for name, text in connection.execute("SELECT * FROM notes")}
    for statements in itertools.count():
        process = PROCESSES.Process(target=migrate_and_die, args=(database, statements))
        process.start()
        process.join()
        if process.exitcode != 9:
            break
        assert dump(database) == before
    assert statements > 5
    after = dump(database)
    assert after[0] == (FORMAT_VERSION,)
    rows = (line for line in before[1:] if line.startswith("INSERT") and "notes" not in line[:20])
    # A row may have gained columns at its end.
    assert all(any(line.startswith(row[:-2]) for line in after[1:]) for row in rows)
    with Store.reading(database.parent) as store:
        records = [asdict(store.get(kind)) for kind in NAMES]
    values = json.loads(json.dumps([value for record in records for value in record.values()]))
    pools, progress = notes.pop("pools"), notes.pop("prospects") or {}
    assert all(note in values for note in (*notes.values(), progress.get("speeds", {})))
    for pool, kept in zip(pools, json.loads(json.dumps(records[1]["pools"])), strict=True):
        assert pool.items() <= kept.items()


def test_metadata_of_the_wrong_type_is_damage(solved):
    with closing(sqlite3.connect(solved.study / "study.db")) as connection, connection:
        connection.execute("UPDATE metadata SET fields = json_set(fields, '$.retries', 'two')")
    with pytest.raises(StudyError, match="rebuild"):
        solved.api.status()
    solved.api.rebuild()
    assert solved.counts() == {"done": 3}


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
