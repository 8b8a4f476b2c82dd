"""A table as CSV, JSON, Parquet or xlsx. The user's text stays text in each."""

import csv
import importlib
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from types import ModuleType, SimpleNamespace
from typing import Any, BinaryIO

from psesweep.errors import InputError
from psesweep.model.spelling import spell
from psesweep.model.table import Cell, Table
from psesweep.tables.columns import typed_columns

_FORMULA_STARTS = frozenset("=+-@\t\r\n ")
_FORMULA = re.compile(r"[\t\r]|\s*[=+@-]")
_SIGNED_NUMBER = re.compile(r"[+-]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_XLSX_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_BLOCK = 1000
_PARQUET_ROWS = 2**17
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_575, 16_384, 32_767


def write_csv(table: Table, stream: BinaryIO, guard: bool = True) -> None:
    """With `guard`, text that a spreadsheet would run as a formula gets a leading apostrophe."""
    blocks = (
        zip(*(_csv_cells(cells, guard) for cells in block.columns.values()), strict=True)
        for block in table.blocks()
    )
    rows = chain([_csv_cells(list(table.columns), guard)], chain.from_iterable(blocks))
    lines: list[str] = []
    # The writer quotes only the line ends that it writes itself, so it is told to write both.
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    while True:
        writer.writerows(islice(rows, _BLOCK))
        if not lines:
            return
        write_lines((line[:-2] + "\n" for line in lines), stream)
        lines.clear()


def _csv_cells(cells: Sequence[Cell], guard: bool) -> Iterable[Cell]:
    kinds = set(map(type, cells))
    if bool in kinds:
        cells = [spell(cell) if isinstance(cell, bool) else cell for cell in cells]
    if not guard or not any(issubclass(kind, str) for kind in kinds):
        return cells
    suspects = (c for c in set(cells) if isinstance(c, str) and c[:1] in _FORMULA_STARTS)
    guarded: dict[Cell, Cell] = {
        c: f"'{c}" for c in suspects if _FORMULA.match(c) and not _SIGNED_NUMBER.fullmatch(c)
    }
    return map(guarded.get, cells, cells) if guarded else cells


def write_lines(lines: Iterable[str], stream: BinaryIO) -> None:
    lines = iter(lines)
    while block := "".join(islice(lines, _BLOCK)):
        stream.write(block.encode(errors="backslashreplace"))


def write_json(table: Table, stream: BinaryIO) -> None:
    """One list of flat objects, an object to a line."""
    encode = json.JSONEncoder(allow_nan=False).encode

    def lines() -> Iterator[str]:
        names, lead = list(table.columns), "[\n"
        for row in _typed_rows(table):
            record = dict(zip(names, row, strict=True))
            try:
                yield lead + encode(record)
            except ValueError:
                yield lead + encode(json_safe(record))
            lead = ",\n"
        yield "[]\n" if lead == "[\n" else "\n]\n"

    write_lines(lines(), stream)


def _typed_rows(table: Table) -> Iterator[tuple[Cell, ...]]:
    for block in table.blocks():
        yield from zip(*typed_columns(block).values(), strict=True)


def json_safe(document: Any) -> Any:
    """JSON has no NaN or infinity: the first is unknown, and the second is given as text."""
    if isinstance(document, dict):
        return {key: json_safe(value) for key, value in document.items()}
    if isinstance(document, list | tuple):
        return [json_safe(item) for item in document]
    if isinstance(document, float) and not math.isfinite(document):
        return None if math.isnan(document) else str(document)
    return document


def write_parquet(table: Table, stream: BinaryIO) -> None:
    """It goes through the table twice, as the file begins with the columns' types."""
    arrow, parquet = _extra("pyarrow", "parquet"), _extra("pyarrow.parquet", "parquet")
    kinds = _parquet_kinds(table)
    schema = arrow.schema([(name, getattr(arrow, kind)()) for name, kind in kinds.items()])
    with parquet.ParquetWriter(stream, schema) as writer:
        waiting, rows = [], 0
        for block in table.blocks():
            columns = {
                name: [None if cell is None else _exact_text(cell) for cell in cells]
                if kinds[name] == "string"
                else cells
                for name, cells in typed_columns(block).items()
            }
            waiting.append(arrow.table(columns, schema))
            if (rows := rows + len(block)) >= _PARQUET_ROWS:
                writer.write_table(arrow.concat_tables(waiting))
                waiting, rows = [], 0
        if waiting:
            writer.write_table(arrow.concat_tables(waiting))


def _parquet_kinds(table: Table) -> dict[str, str]:
    """Each column's type, by Arrow's name. One that no other type holds exactly becomes text."""
    kinds: dict[str, set[type]] = {name: set() for name in table.columns}
    largest = dict.fromkeys(table.columns, 0)
    for block in table.blocks():
        for name, cells in typed_columns(block).items():
            found = set(map(type, cells)) - {type(None)}
            kinds[name] |= {float if issubclass(kind, float) else kind for kind in found}
            if int in found:
                whole = (abs(cell) for cell in cells if isinstance(cell, int))
                largest[name] = max(largest[name], *whole)
    return {name: _parquet_kind(kinds[name], largest[name]) for name in kinds}


def _parquet_kind(kinds: set[type], largest_whole: int) -> str:
    if not kinds:
        return "null"
    if kinds == {bool}:
        return "bool_"
    if kinds == {int} and largest_whole < 2**63:
        return "int64"
    return "float64" if kinds <= {int, float} and largest_whole <= 2**53 else "string"


def _exact_text(cell: str | float) -> str:
    return str(cell) if isinstance(cell, float) else spell(cell)


def write_xlsx(table: Table, stream: BinaryIO) -> None:
    openpyxl = _extra("openpyxl", "xlsx")
    _check_fits_sheet(table)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("psesweep")
    sheet.freeze_panes = "A2"

    def stored(cell: Cell) -> Any:
        cell = json_safe(cell)
        if isinstance(cell, int) and abs(cell) >= 10**15:  # a spreadsheet keeps 15 digits
            cell = str(cell)
        if not isinstance(cell, str):
            return cell
        escaped = _XLSX_ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", cell)
        text = openpyxl.cell.WriteOnlyCell(sheet, escaped)
        text.data_type = "s"
        return text

    for row in chain([tuple(table.columns)], _typed_rows(table)):
        sheet.append([stored(cell) for cell in row])
    whole = io.BytesIO()  # a zip file written straight to a failing stream complains twice
    book.save(whole)
    stream.write(whole.getbuffer())


def _check_fits_sheet(table: Table) -> None:
    rows = 0
    for block in table.blocks():
        rows += len(block)
        texts = (c for cells in block.columns.values() for c in cells if isinstance(c, str))
        if (
            rows > _XLSX_ROWS
            or len(block.columns) > _XLSX_COLUMNS
            or any(len(text) > _XLSX_CHARACTERS for text in texts)
        ):
            raise InputError(
                f"An xlsx sheet holds at most {_XLSX_ROWS:,} rows, {_XLSX_COLUMNS:,} columns and "
                f"{_XLSX_CHARACTERS:,} characters in a cell. Use csv or parquet for this table."
            )


def _extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.split(".")[0]
        raise InputError(
            f"Writing {extra} needs {package}. Install psesweep[{extra}], or {package} itself."
        ) from None
