import math

import pytest

from psesweep.sweep import UnreadableResult

X = "parameters: {x: [1]}\n"
PATTERNS = r"{patterns: {energy: 'E = (\S+)', steps: '^(\d+) steps'}}"


@pytest.fixture
def read(define, tmp_path):
    def write_and_read(key, files):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode(errors="surrogateescape"))
        return define(f"{X}results: {key}").results.read(tmp_path, {"x": "1"})

    return write_and_read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.json", '{"n": 8, "stress": {"max": 1e-3}, "ok": true, "tag": "010", "gap": null}'),
        ("r.yaml", "n: 8\nstress:\n  max: 1e-3\nok: true\ntag: 010\ngap:\n"),
        ("r.csv", "n,stress.max,ok,tag,gap\n8,1e-3,true,010,\n"),
        ("r.csv", "\ufeffn;stress.max;ok;tag;gap\r\n8;0,001;TRUE;010;\r\n\r\n"),
        ("job.stdout", '{"n": 8, "stress.max": 0.001, "ok": true, "tag": "010", "gap": null}\n'),
    ],
)
def test_each_kind_of_file_gives_the_same_fields(read, name, content):
    result = read(name, {name: content})
    assert result == {"n": 8, "stress.max": 0.001, "ok": True, "tag": "010", "gap": None}
    assert type(result["n"]) is int


def test_a_list_is_kept_as_json_and_quoted_text_as_text(read):
    assert read("r.yaml", {"r.yaml": "a: [1, x]\nb: '2'"}) == {"a": '[1, "x"]', "b": "2"}


def test_patterns_take_the_last_match_in_standard_output(read):
    log = "E = 1\r\n\udcff binary\r\nE = -1.5D+03\r\n12 steps   \r\n"
    assert read(PATTERNS, {"job.stdout": log}) == {"energy": -1500.0, "steps": 12}


def test_a_pattern_that_does_not_match_leaves_a_gap(read):
    result = read(PATTERNS, {"job.stdout": "E = NaN\n"})
    assert math.isnan(result["energy"])
    assert result["steps"] is None


def test_several_files_may_be_read_and_named_by_parameters(read):
    key = "['r{{ x }}.json', {file: log, patterns: {b: 'b=(.)'}}]"
    assert read(key, {"r1.json": '{"a": 1}', "log": "b=2"}) == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("key", "files", "cause"),
    [
        ("r.json", {}, "r.json: the job wrote no such file"),
        ("r.json", {"r.json": " \n"}, "r.json: it is empty"),
        ("r.json", {"r.json": '{\n"a": 1,'}, "r.json, line 2: it is not valid JSON"),
        ("r.json", {"r.json": "[1]"}, "no object"),
        ("r.json", {"r.json": "\udcff"}, "not UTF-8"),
        ("r.json", {"r.json": '{"a":' * 100_000}, "nested"),
        ("r.json", {"r.json": '{"a.b": 1, "a": {"b": 2}}'}, "'a.b' is given twice"),
        ("r.yaml", {"r.yaml": "a: !!python/name:os.system"}, "tag"),
        ("r.csv", {"r.csv": "a,b\n1,2\n3,4\n"}, "has 2 rows"),
        (PATTERNS, {"job.stdout": "crashed"}, "nothing matches the pattern for energy or steps"),
    ],
)
def test_an_unreadable_result_has_a_short_cause(read, key, files, cause):
    with pytest.raises(UnreadableResult, match=cause):
        read(key, files)


def test_a_value_cannot_lead_the_reader_out_of_the_folder(define, tmp_path):
    with pytest.raises(UnreadableResult, match="outside the job's folder"):
        define(X + "results: '{{ x }}'").results.read(tmp_path / "job", {"x": "../sweep.yaml"})


def test_the_digest_follows_only_the_results_key(define, tmp_path):
    nothing = define(X).results
    assert nothing.read(tmp_path, {}) == {}
    assert define(X + "retries: 1").results.digest == nothing.digest
    keys = ("a.json", "b.json", PATTERNS, PATTERNS.replace("E =", "F ="))
    assert len({nothing.digest, *(define(f"{X}results: {k}").results.digest for k in keys)}) == 5
