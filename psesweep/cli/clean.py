from typing import Annotated

import typer

from psesweep.cli.messages import say, working
from psesweep.cli.options import Dir, MaxJobs, Mock, Stage, SweepOrStudy
from psesweep.cli.output import Format, Output, emit
from psesweep.model.limits import MAX_JOBS
from psesweep.model.wording import size
from psesweep.study.api import Study


def clean(
    sweep_file: SweepOrStudy,
    where: Annotated[
        str | None,
        typer.Option(metavar="EXPR", help="Instead, the files of the done jobs that this selects."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Delete them, and not only list them.")
    ] = False,
    format: Format = None,
    output: Output = None,
    mock: Mock = False,
    stage: Stage = None,
    dir: Dir = None,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """Free the space of superseded and failed attempts, and of unused inputs.

    The table of results stays whole.

    \b
    Example:
      psesweep clean sweep.yaml
      psesweep clean sweep.yaml --where "mesh < 20" --yes
    """
    with working("Cleaning" if yes else "Measuring"):
        study = Study(sweep_file, dir=dir, mock=mock, max_jobs=max_jobs, notify=say)
        rows = study.clean(where, yes=yes, stage=stage)
    if rows or format or output:
        emit(rows.table, format, output)
    total = size(sum(float(row["mb"] or 0) for row in rows))
    if not rows:
        say("There is nothing to delete.")
    else:
        say(f"Freed {total}." if yes else f"That is {total}. To delete it, add --yes.")
