from typing import Annotated

import typer

from psesweep.cli.messages import say, working
from psesweep.cli.options import Dir, MaxJobs, Mock, SweepFile, Where
from psesweep.cli.output import Format, Output, emit
from psesweep.model.limits import MAX_JOBS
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
        "--summary", help="One row a point: mean, standard deviation and count over replicates."
    ),
]
All = Annotated[bool, typer.Option("--all", help="Include jobs taken out of the sweep.")]


def results(
    sweep_file: SweepFile,
    where: Where = None,
    sort: Sort = None,
    columns: Columns = None,
    summary: Summary = False,
    include_retired: All = False,
    format: Format = None,
    output: Output = None,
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
            where, all=include_retired, sort=sort or (), columns=columns or (), summary=summary
        )
    emit(rows.table, format, output)
