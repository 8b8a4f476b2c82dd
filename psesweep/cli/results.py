from typing import Annotated

import typer

from psesweep.cli.messages import say, working
from psesweep.cli.options import Dir, MaxJobs, Mock, SweepFile, Where
from psesweep.cli.output import Format, Output, emit
from psesweep.model.limits import MAX_JOBS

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
    from psesweep.study.results import results
    from psesweep.study.workspace import Workspace

    with working("Reading the study"):
        table = results(
            Workspace.open(sweep_file, dir, mock, max_jobs, notify=say),
            where=where,
            include_retired=include_retired,
            sort=sort or (),
            columns=columns or (),
            summary=summary,
        )
    emit(table, format, output)
