from pathlib import Path

import numpy as np
import pytest

from psesweep.errors import InputError
from psesweep.sweep import load


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("[12_3, 010, no, 1:30, 3.1, 3.10]", "12_3 010 no 1:30 3.1 3.10"),
        ("[1e-3, 2024-01-01, null, ~, True, 0x1F, .inf]", "1e-3 2024-01-01 null ~ True 0x1F .inf"),
        ("1.50", "1.50"),
        ("{range: [0.1, 0.7, 0.1]}", "0.1 0.2 0.3 0.4 0.5 0.6 0.7"),
        ("{range: [-0.3, 0.3, 0.1]}", "-0.3 -0.2 -0.1 0 0.1 0.2 0.3"),
        ("{range: [1, 3]}", "1 2 3"),
        ("{range: [10, 1, -4]}", "10 6 2"),
        ("{range: [9007199254740993, 9007199254740994]}", "9007199254740993 9007199254740994"),
        ("{linspace: [1, 2, 4]}", "1 1.33333333333 1.66666666667 2"),
        ("{linspace: [-0.1, 0.2, 4]}", "-0.1 0 0.1 0.2"),
        ("{linspace: [5, 9, 1]}", "5"),
        ("{logspace: [1e-6, 1e-2, 3]}", "1e-06 0.0001 0.01"),
        ("{logspace: [1, 1e15, 4]}", "1 100000 10000000000 1000000000000000"),
        ("{logspace: [8, 1, 4]}", "8 4 2 1"),
    ],
)
def test_a_value_is_the_text_that_the_job_receives(columns, source, values):
    assert columns(f"parameters:\n  x: {source}") == {"x": values.split()}


def test_the_last_parameter_varies_fastest_and_replicates_faster_still(define):
    jobs = define("parameters: {a: [1, 2], b: [x, y]}\nreplicates: 2").jobs()
    assert jobs.parameters == {"a": list("11112222"), "b": list("xxyyxxyy")}
    assert jobs.replicate == [0, 1] * 4


def test_zipped_parameters_vary_together_and_keep_their_columns(columns):
    found = columns("parameters: {a: [1, 2], b: [x, y], c: {range: [7, 8]}}\nzip: [[a, c]]")
    assert list(found.items()) == [("a", list("1122")), ("b", list("xyxy")), ("c", list("7788"))]


def test_table_rows_are_crossed_with_the_rest(columns):
    found = columns("parameters: {a: [1, 2]}\ntable: t.csv", {"t.csv": "n,x\n8,1.10\n9,\n"})
    assert found == {"a": list("1122"), "n": list("8989"), "x": ["1.10", ""] * 2}


def test_a_tables_headers_take_the_names_that_the_sweep_uses(define):
    sweep = "command: run {{ wall_time }}\ntable: t.csv\nderived: {d: n * 2}"
    clean = define(sweep, {"t.csv": "wall_time,n,note\n1.5,8,x\n"}).jobs()
    saved = define(sweep, {"t.csv": "\ufeffCases\r\n\r\n Wall Time ;N;NOTE\r\n1,5;8;x\r\n"}).jobs()
    assert saved.ids == clean.ids
    assert saved.point(0) == {"wall_time": "1.5", "n": "8", "NOTE": "x", "d": "16"}


def test_a_sweep_file_saved_on_windows_gives_the_same_jobs(define):
    text = "command: |\n  run {{ a }}\n  done\nparameters:\n  a:\n    - Ø5\n    - 2\n"
    clean, saved = define(text), define("\ufeff" + text.replace("\n", "\r\n"))
    assert saved.jobs().ids == clean.jobs().ids
    assert saved.sweep.recipe == clean.sweep.recipe


def test_a_glob_lists_files_in_natural_order_without_the_studys_copies(columns):
    files = dict.fromkeys(["m/a10.msh", "m/a2.msh", "m/a2.txt", "runs/sweep/a2.msh"], "")
    found = columns("parameters: {m: {glob: '**/*.msh'}}", files)
    assert found == {"m": ["m/a2.msh", "m/a10.msh"]}


def test_duplicate_points_are_reported_and_run_once(define):
    definition = define("parameters: {a: [1, 2, 1]}\ntable: t.csv", {"t.csv": "b,c\n1,2\n\n1,2\n"})
    assert definition.jobs().parameters["a"] == ["1", "2"]
    listed, tabled = definition.warnings
    assert "sweep.yaml, line 1: a = '1' is a duplicate" in listed
    assert "t.csv, line 4: b = '1', c = '2' is a duplicate point (first on line 2)" in tabled


def test_anchors_and_merges_work(define):
    definition = define("""
        parameters: {a: &sizes [1, 2], b: *sizes}
        pools:
          one: &usual {slots: 4, speed: 2}
          two: {<<: *usual, speed: 3}
        """)
    assert len(definition.jobs()) == 4
    assert [(pool.slots, pool.speed) for pool in definition.sweep.pools] == [(4, 2), (4, 3)]


def test_a_mapping_gives_the_same_jobs_as_the_file(define):
    file = define("parameters: {a: [1, 2], b: [0.1], c: [true], d: [m/x], e: [0, 2, 4], f: 7}")
    parameters = {
        "a": np.arange(1, 3),
        "b": (np.float32(0.1),),
        "c": [np.True_],
        "d": [Path("m/x")],
        "e": range(0, 5, 2),
        "f": np.array(7),
    }
    mapping = load({"command": "run", "parameters": parameters, "replicates": np.int64(1)})
    assert mapping.jobs().ids == file.jobs().ids
    assert (mapping.sweep.file, mapping.sweep.folder) == (None, Path.cwd())


def test_a_mappings_faults_name_the_key():
    with pytest.raises(InputError, match=r"in 'pools\.a\.slots', it must be at least 1"):
        load({"command": "run", "parameters": {"a": [1]}, "pools": {"a": {"slots": 0}}})


@pytest.mark.parametrize("changed", ["t.csv", "deck.j2", "pools.yaml", "new.msh"])
def test_the_digest_follows_every_file_that_defines_the_sweep(define, changed):
    text = "parameters: {m: {glob: '*.msh'}}\ntable: t.csv\ntemplates: {d: deck.j2}\n"
    text += "pools: pools.yaml"
    files = {"t.csv": "a\n1\n", "deck.j2": "x", "pools.yaml": "p: {}", "old.msh": ""}
    before = define(text, files).sweep.digest
    assert define(text, {"unrelated.txt": ""}).sweep.digest == before
    assert define(text, {changed: files.get(changed, "") + "\n"}).sweep.digest != before
