import csv
import io
import json
import math
import sys

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psesweep.cli.output import emit, emit_json
from psesweep.errors import InputError
from psesweep.model.table import Table
from psesweep.tables import job_columns, records, replacing, take, write_csv

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " =1", "-1+1"]
EXACT = Table(
    {"n": ["8", "9"], "v": ["3.1", "3.10"], "x": [0.1 + 0.2, None], "text": ["=1+1", "Ø\n"]},
    frozenset({"n", "v"}),
)
EXACT_ROWS = [
    {"n": 8, "v": "3.1", "x": 0.30000000000000004, "text": "=1+1"},
    {"n": 9, "v": "3.10", "x": None, "text": "Ø\n"},
]


def csv_rows(columns, **options):
    stream = io.BytesIO()
    write_csv(Table(columns), stream, **options)
    return list(csv.reader(io.StringIO(stream.getvalue().decode(), newline="")))


@pytest.mark.parametrize(
    ("texts", "typed"),
    [
        (["8", "1e-3", "1.10", None], [8, 0.001, 1.1, None]),
        (["12345678901234567890123"], [12345678901234567890123]),
        *[(texts, texts) for texts in (["1", "1.0"], ["1", "010"], ["1", "nan"], ["1", ""])],
        (["true", "false"], ["true", "false"]),
    ],
)
def test_a_parameter_is_a_number_where_its_whole_column_is_and_stays_distinct(texts, typed):
    assert [row["p"] for row in records(Table({"p": texts}, frozenset("p")))] == typed


def test_a_selection_keeps_the_types_of_the_whole_table():
    assert records(take(EXACT, [1])) == EXACT_ROWS[1:]


def test_our_columns_make_way_for_parameters():
    table = job_columns(
        {"id": ["ours"]}, {"id": ["a"], "seed": ["7"]}, {"seed": [1], "pool": ["p"]}
    )
    assert records(table) == [{"job.id": "ours", "id": "a", "seed": 7, "pool": "p"}]


def test_csv_guards_formulas_in_cells_and_headers():
    assert csv_rows({"=h": FORMULAS}) == [[f"'{text}"] for text in ["=h", *FORMULAS]]


def test_csv_leaves_numbers_and_ordinary_text_alone():
    texts = ["-1", "-1.5e-3", "+2", "-.5", "-010", "a=b", " a"]
    rows = csv_rows({"h": [*texts, -3, -0.1 - 0.2, True, None]})
    assert [cell for (cell,) in rows[1:]] == [*texts, "-3", "-0.30000000000000004", "true", ""]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(st.characters(codec="utf-8")) | st.text('\r\n",= '), max_size=4))
def test_unguarded_csv_holds_any_text(texts):
    assert csv_rows({"h": texts}, guard=False) == [[text] for text in ["h", *texts]]


def test_json_and_parquet_are_exact(tmp_path):
    emit(EXACT, None, tmp_path / "t.json")
    emit(EXACT, None, tmp_path / "t.parquet")
    assert json.loads((tmp_path / "t.json").read_text()) == EXACT_ROWS
    assert pyarrow.parquet.read_table(tmp_path / "t.parquet").to_pylist() == EXACT_ROWS


def test_json_is_always_valid(capsys):
    emit(Table({"x": [math.nan, -math.inf]}), "json", None)
    assert json.loads(capsys.readouterr().out) == [{"x": None}, {"x": "-inf"}]
    emit(Table({"x": []}), "json", None)
    assert json.loads(capsys.readouterr().out) == []
    emit_json({"a": [math.nan]}, None)
    assert json.loads(capsys.readouterr().out) == {"a": [None]}


def test_parquet_makes_text_of_a_column_that_no_type_holds(tmp_path):
    columns = {"mixed": [1.5, "n/a"], "huge": [2**70, 1], "near": [2**53 + 1, 0.5], "ok": [1, 0.5]}
    emit(Table(columns), None, tmp_path / "t.parquet")
    first = pyarrow.parquet.read_table(tmp_path / "t.parquet").to_pylist()[0]
    assert first == {"mixed": "1.5", "huge": str(2**70), "near": str(2**53 + 1), "ok": 1}


def test_xlsx_types_text_as_text(tmp_path):
    columns = {"=h": ["=1+1"], "error": ["#N/A"], "n": ["-8"], "big": [10**16 + 1], "c": ["\x1b"]}
    emit(Table(columns, frozenset("n")), None, tmp_path / "T.XLSX")
    header, row = openpyxl.load_workbook(io.BytesIO((tmp_path / "T.XLSX").read_bytes())).active
    assert [cell.data_type for cell in (header[0], *row)] == list("sssnss")
    assert [cell.value for cell in row] == ["=1+1", "#N/A", -8, "10000000000000001", "_x001B_"]


def test_the_terminal_gets_aligned_rows_and_no_control_characters(capsys):
    table = Table({"name": ["\x1b[2J\n", "[b]鋼", "\u202e"], "x": [1234567.8, 0.5, None]})
    emit(table, None, None)
    assert capsys.readouterr().out.splitlines() == [
        "name             x",
        r"\x1b[2J\n  1234568",
        "[b]鋼          0.5",
        r"\u202e",
    ]


def test_a_missing_extra_is_named_and_spares_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    (tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(InputError, match=r"psesweep\[xlsx\]"):
        emit(EXACT, None, tmp_path / "t.xlsx")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_unwritable_place_is_bad_input(tmp_path):
    for path in (tmp_path / "gone/t.csv", tmp_path):
        with pytest.raises(InputError, match="cannot write it"):
            emit(EXACT, None, path)


def test_replacing_a_file_keeps_its_links_and_mode(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with replacing(tmp_path / "link") as stream:
        stream.write(b"new")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600
