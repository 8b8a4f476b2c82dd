import io
import json
import math

import pyarrow.parquet
import pytest

from psesweep.cli.output import aligned_lines
from psesweep.errors import InputError
from psesweep.model.table import Blocks, Table
from psesweep.sweep.printed_numbers import printed_cell
from psesweep.tables import CurveFile, write_csv, write_json, write_parquet

U, F = [0, 0.5, 1], [0, -12.5, 2000]


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, name="c.dat", names=()):
        (tmp_path / name).write_bytes(text.encode())
        return CurveFile(tmp_path / name, names).columns(printed_cell)

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "u,F\n0,0\n0.5,-12.5\n1,2000\n",
        '\ufeff"u","F"\r\n"0","0"\r\n"0.5","-12.5"\r\n"1","2000"\r\n\r\n',
        "u;F\n0;0\n0,5;-12,5\n1;2000\n;\n",
        "u, F,\n0, 0,\n0.5, -12.5,\n1, 2e3,\n",
        "Run 12 of the beam,\n,\nu,F\n(mm),(N)\n0,0\n0.5,-12.5\n1,2000",
        "u\tF\n0\t0\n0.5\t-12.5\n1\t2000\n",
        "# Force at 2 probes\n# u \tF\n0 \t0\n0.5 \t-12.5\n# restart\n1 \t2000\n",
        "# u, F\n0 0\n0.5 -12.5\n1 2000\n",
        " Step 1 of 2\n\n u F\n ---- ----\n 0.0D+00 0.0D+00\n 0.5D+00-0.125D+02\n 1.0 0.2D+04\n",
        "u F\n0 0\n0.5 -12.5\n\nu F\n1 2000\n-------\n",
    ],
)
def test_a_curve_reads_the_same_however_it_was_written(read, text):
    assert read(text) == {"u": U, "F": F}


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("", ["column1", "column2"]),
        ("# written by the solver\n", ["column1", "column2"]),
        ("u (mm) F [N]\n", ["u (mm)", "F [N]"]),
        ("tip motion   end load\n", ["tip motion", "end load"]),
        ('"tip motion" "end load"\n', ["tip motion", "end load"]),
    ],
)
def test_columns_take_their_names_from_the_header_or_the_sweep(read, header, names):
    text = f"{header}0 0\n0.5 -12.5\n1 2000\n"
    assert read(text) == dict(zip(names, [U, F], strict=True))
    assert read(text, names=["u", "F"]) == {"u": U, "F": F}


def test_odd_cells_keep_their_rows(read):
    curve = read("phase step F\nelastic 001 *****\nplastic 002 NaN\nplastic 003 4\n")
    assert (curve["phase"][0], curve["step"], curve["F"][::2]) == (
        "elastic",
        [1, 2, 3],
        ["*****", 4],
    )
    assert math.isnan(curve["F"][1])
    assert read("phase F\na 1\nphase F\nb 2\n")["F"] == [1, 2]
    assert read("u,F\n#DIV/0!,1\n2,3\n")["F"] == [1, 3]
    assert read(",F\n0,\n1,2\n", "c.csv") == {"index": [0, 1], "F": [None, 2]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("u F\n0 0\n1\n", "line 3: this row has 1 cells"),
        ("u F\n0 0\n1 2\nEnd of the run\n", "line 4.*start any note with #"),
        ("tip motion end load\n0 0\n", "line 1.*'columns'"),
        ("u F\n0,5 1,5\n", "line 2: '0,5'.*decimal point"),
        ("u,F\n0,5,1,5\n", "line 1.*4 columns"),
        ("u u\n0 0\n", "two columns are named 'u'"),
        ("u F\n", "no row of numbers"),
        ('[{"u": 1}]', "not JSON"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_table_in_blocks_is_written_as_the_whole_would_be():
    parts = [{"x": ["1"], "y": [1], "z": [2.5]}, {"x": ["1.5"], "y": [2.5], "z": ["=a"]}]
    spelt = frozenset("x")

    def in_blocks():
        return Table(Blocks("xyz", lambda: (Table(part, spelt) for part in parts)), spelt)

    def written(write):
        write(in_blocks(), stream := io.BytesIO())
        return stream

    assert written(write_csv).getvalue() == b"x,y,z\n1,1,2.5\n1.5,2.5,'=a\n"
    assert json.loads(written(write_json).getvalue())[1] == {"x": 1.5, "y": 2.5, "z": "=a"}
    whole = pyarrow.parquet.read_table(written(write_parquet)).to_pydict()
    assert whole == {"x": [1, 1.5], "y": [1, 2.5], "z": ["2.5", "=a"]}
    assert [line.split()[0] for line in aligned_lines(in_blocks())] == ["x", "1", "1.5"]
    assert in_blocks().columns["y"] == [1, 2.5]
