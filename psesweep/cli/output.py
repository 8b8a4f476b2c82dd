"""Data on its way to standard output or to a file."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from psesweep.cli.messages import printable, working
from psesweep.errors import InputError
from psesweep.model.curves import Matches
from psesweep.model.spelling import as_number, visible
from psesweep.model.table import Blocks, Cell, Table


class TableFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"
    XLSX = "xlsx"


Format = Annotated[
    TableFormat | None,
    typer.Option(
        "--format", case_sensitive=False, help="Default: as --output's suffix says, or else table."
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output."),
]

_SUFFIXES = {f".{kind}": kind for kind in TableFormat} | {".txt": TableFormat.TABLE}
_FOREIGN_SUFFIXES = {".tsv", ".xls", ".ods", ".yaml", ".yml", ".html", ".md", ".h5", ".gz", ".pdf"}
_WIDEST_PADDING = 60


def chosen_format(format: TableFormat | str | None, output: Path | None) -> TableFormat:
    if format:
        return TableFormat(format)
    if output is None:
        return TableFormat.TABLE
    if (suffix := output.suffix.lower()) in _FOREIGN_SUFFIXES:
        choices = ", ".join(_SUFFIXES)
        raise InputError(f"psesweep does not write {suffix} files. Choose from: {choices}.", output)
    return _SUFFIXES.get(suffix, TableFormat.CSV)


def emit(table: Table, format: TableFormat | str | None, output: Path | None) -> None:
    from psesweep import tables

    kind = chosen_format(format, output)
    if kind in (TableFormat.PARQUET, TableFormat.XLSX) and not output and sys.stdout.isatty():
        raise InputError(f"{kind} is not text. Name a file for it with --output.")
    with _destination(output) as stream, _progress(stream):
        match kind:
            case TableFormat.TABLE:
                tables.write_lines(aligned_lines(table), stream)
            case TableFormat.CSV if stream.isatty():
                tables.write_csv(_printable_table(table), stream)
            case TableFormat.CSV:
                tables.write_csv(table, stream)
            case TableFormat.JSON:
                tables.write_json(table, stream)
            case TableFormat.PARQUET:
                tables.write_parquet(table, stream)
            case TableFormat.XLSX:
                tables.write_xlsx(table, stream)


def emit_json(document: Any, output: Path | None) -> None:
    from psesweep.tables import json_safe

    try:
        text = json.dumps(document, allow_nan=False)
    except ValueError:
        text = json.dumps(json_safe(document))
    emit_text(text, output)


def emit_text(text: str, output: Path | None) -> None:
    """Write finished text and a newline. The caller has made the user's part of it printable."""
    with _destination(output) as stream:
        stream.write(f"{text}\n".encode(errors="backslashreplace"))


@contextmanager
def _destination(output: Path | None) -> Iterator[BinaryIO]:
    from psesweep.tables import replacing

    try:
        if output and str(output) != "-":
            with replacing(output) as stream:
                yield stream
        else:
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes standard output again as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(
                f"Cannot write to standard output: {error.strerror}. Use --output FILE."
            ) from None


def _progress(stream: BinaryIO) -> AbstractContextManager[None]:
    """Only for a file: the screen shows its own progress, and a pipe may end in a pager."""
    return working("Writing") if stream.seekable() and not stream.isatty() else nullcontext()


def aligned_lines(table: Table) -> Iterator[str]:
    """The table for people to read: a line a row, numbers to the right.

    Where it comes in blocks, a column widens when a later block needs that.
    """
    widths, header_lines = dict.fromkeys(table.columns, 0), 1
    for block in table.blocks():
        columns = [_padded(name, cells, widths) for name, cells in block.columns.items()]
        rows = islice(zip(*columns, strict=True), 1 - header_lines, None)
        yield from ("  ".join(row).rstrip() + "\n" for row in rows)
        header_lines = 0
    if header_lines:
        yield "  ".join(map(_shown, table.columns)) + "\n"


def _padded(name: str, cells: Sequence[Cell], widths: dict[str, int]) -> Iterator[str]:
    from rich.cells import cell_len

    texts = [_shown(name), *map(_shown, cells)]
    numeric = all(
        not isinstance(cell, str) or not cell or as_number(cell) is not None for cell in set(cells)
    )
    pad = str.rjust if numeric else str.ljust
    # Padding counts characters, but some take two places on the screen and some none.
    excess = {text: cell_len(text) - len(text) for text in texts if not text.isascii()}
    width = min(_WIDEST_PADDING, max(len(text) + excess.get(text, 0) for text in texts))
    widths[name] = width = max(width, widths[name])
    return (pad(text, width - excess.get(text, 0)) for text in texts)


def _shown(cell: Cell) -> str:
    if isinstance(cell, Matches):
        cells = cell.cells
        ends = [cells[0], "...", cells[-1]] if len(cells) > 3 else cells
        return f"[{', '.join(map(_shown, ends))}]" + f" ({len(cells):,})" * (len(cells) > 3)
    if isinstance(cell, str):
        return visible(cell)
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e6 <= abs(cell) < 1e12 else f"{cell:.6g}"
    return "" if cell is None else str(cell).lower()


def _printable_table(table: Table) -> Table:
    def shown(block: Table) -> Table:
        return Table(
            {
                printable(name): [printable(c) if isinstance(c, str) else c for c in cells]
                for name, cells in block.columns.items()
            }
        )

    return Table(Blocks(list(map(printable, table.columns)), lambda: map(shown, table.blocks())))
