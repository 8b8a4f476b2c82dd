"""An ETC matrix from a table: a row a job, a column a machine."""

from itertools import compress, count
from pathlib import Path

import numpy as np

from psesweep.errors import InputError
from psesweep.instances.matrix import Matrix, check_runnable, checked_shape, is_never, parse_time
from psesweep.model.spelling import as_number, name_key
from psesweep.tables import Sheet, parse_table
from psesweep.tables.layout import find_layout

_LABELS = {"id", "index", "job", "jobs", "job_id", "name", "task", "tasks", "task_id"}
"""Headers of a first column that names the jobs, even with numbers."""


def parse_csv(text: str, file: Path) -> Matrix:
    """The header and a first column of job names are both optional."""
    sheet = _sheet(text, file)
    machines = _machine_columns(sheet)
    checked_shape((len(sheet), len(machines)), file)
    columns = [sheet.columns[name] for name in machines]
    rows = zip(sheet.lines, *columns, strict=True)
    etc = np.array([[parse_time(cell, file, line) for cell in cells] for line, *cells in rows])
    check_runnable(etc, file, sheet.lines)
    if blanks := sum(column.count("") for column in columns):
        sheet.warnings.append(f"{file}: {blanks:,} empty cells were taken as 'cannot run here'.")
    if len(etc) > 4 and etc[0, 0] in (0, 1) and (np.diff(np.nan_to_num(etc[:, 0])) == 1).all():
        sheet.warnings.append(
            f"{file}: the first column was taken for a machine. If it numbers the jobs, head it "
            "'job'."
        )
    return Matrix(etc, sheet.warnings)


def _sheet(text: str, file: Path) -> Sheet:
    """Read the table, giving it the names that a matrix may lack."""
    layout = find_layout(text, ())
    separator, lines = layout.separator, text.split("\n")
    place = layout.header_line - 1
    first = [cell.strip(' "') for cell in lines[place].split(separator)]
    if not lines[place].strip():
        raise InputError("it holds no times.", file)
    numbered = first[1:] == [str(machine) for machine in range(len(first) - 1)]
    if not first[0] and (numbered or not all(map(_is_time, first))):
        lines[place] = separator.join(["job", lines[place].partition(separator)[2]])
    elif first == [str(machine) for machine in range(len(first))]:
        raise InputError(
            "this line may number the machines or hold the first job's times. Put a header such "
            "as m0,m1 in its place, or above it.",
            file,
            layout.header_line,
        )
    elif _is_job(first):
        return _headless_sheet(lines, place, separator, file)
    return parse_table("\n".join(lines), file)


def _headless_sheet(lines: list[str], place: int, separator: str, file: Path) -> Sheet:
    # A short first row looks like a title, but a title holds no times.
    timed = (any(map(_is_time, filter(None, line.split(separator)))) for line in lines[:place])
    place = next(compress(count(), timed), place)
    filled = max(line.rstrip(f"{separator} ").count(separator) for line in lines[place:])
    width = min(filled, lines[place].count(separator)) + 1
    for number, line in enumerate(lines[place:], place + 1):
        cells = line.split(separator)
        if line.strip() and (len(cells) < width or "".join(cells[width:]).strip()):
            cause = f"this row has {len(cells)} cells, but line {place + 1} has {width}."
            raise InputError(cause, file, number)
    names = [f"machine {machine}" for machine in range(width)]
    try:
        sheet = parse_table("\n".join([separator.join(names), *lines[place:]]), file, names)
    except InputError as error:
        raise InputError(error.cause, file, error.line and error.line + place - 1) from None
    sheet.lines = [line + place - 1 for line in sheet.lines]
    return sheet


def _is_time(cell: str) -> bool:
    return is_never(cell) or as_number(cell.replace(",", ".")) is not None


def _is_job(cells: list[str]) -> bool:
    """Whether a row holds times, perhaps after the job's name, rather than the machines' names."""
    times = [_is_time(cell) for cell in cells if cell]
    return name_key(cells[0]) not in _LABELS and 2 * sum(times) >= len(times)


def _machine_columns(sheet: Sheet) -> list[str]:
    names = list(sheet.columns)
    if estimates := [name for name in names if name.startswith("seconds.")]:
        return estimates
    labelled = name_key(names[0]) in _LABELS or not any(map(_is_time, sheet.columns[names[0]]))
    return names[1:] if labelled and len(names) > 1 else names
