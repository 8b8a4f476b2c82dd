import shutil
import sys
from typing import Annotated

import typer

from psesweep.cli.messages import say, working
from psesweep.cli.options import Dir, MaxJobs, Mock, Stage, SweepOrStudy, Where
from psesweep.cli.output import Format, Output, aligned_lines, emit
from psesweep.model.limits import MAX_JOBS
from psesweep.model.table import Table
from psesweep.study.api import Study

Sort = Annotated[
    list[str] | None,
    typer.Option(metavar="NAMES", help="Sort by these columns, as in mesh,-load; - descends."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(metavar="NAMES", help="Show only these columns, as in mesh,load."),
]
Summary = Annotated[
    bool,
    typer.Option(
        "--summary",
        help="One row a point: mean, standard deviation, count and 95% interval over replicates.",
    ),
]
By = Annotated[
    list[str] | None,
    typer.Option(metavar="NAMES", help="As --summary, with one row for each value of these."),
]
Curve = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Every job's rows of this curve, beside its parameters."),
]
All = Annotated[bool, typer.Option("--all", help="Include jobs taken out of the sweep.")]

_SPARE_COLUMNS = ("folder", "seed", "peak_disk", "peak_memory", "attempts", "pool", "runtime")
_ROWS_MEASURED = 1000


def results(
    sweep_file: SweepOrStudy,
    where: Where = None,
    sort: Sort = None,
    columns: Columns = None,
    summary: Summary = False,
    by: By = None,
    curve: Curve = None,
    include_retired: All = False,
    format: Format = None,
    output: Output = None,
    stage: Stage = None,
    dir: Dir = None,
    mock: Mock = False,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """Show or export the table of results, at any time.

    \b
    Example:
      psesweep results sweep.yaml --summary --sort -load.mean --output loads.csv
    """
    with working("Reading the study"):
        study = Study(sweep_file, dir=dir, mock=mock, max_jobs=max_jobs, notify=say)
        rows = study.results(
            where,
            all=include_retired,
            sort=sort or (),
            columns=columns or (),
            stage=stage,
            summary=summary,
            by=by or (),
            curve=curve,
        )
    table, left_out = rows.table, list[str]()
    if sys.stdout.isatty() and not (format or output or columns or curve):
        table, left_out = _narrowed(table, shutil.get_terminal_size().columns)
    emit(table, format, output)
    if left_out:
        say(f"Left out to fit: {', '.join(left_out)}. To see all: --format table")


def _narrowed(table: Table, width: int) -> tuple[Table, list[str]]:
    """Without as many of psesweep's own columns as would make the lines wrap, and their names."""
    columns, left_out = dict(table.columns), []
    for name in _SPARE_COLUMNS:
        first_rows = Table({key: cells[:_ROWS_MEASURED] for key, cells in columns.items()})
        if max(len(line.rstrip()) for line in aligned_lines(first_rows)) <= width:
            break
        if name in columns and name not in table.spelt:
            del columns[name]
            left_out.append(name)
    return Table(columns, table.spelt), left_out
