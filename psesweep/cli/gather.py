from typing import Annotated

import typer

from psesweep.cli.messages import say, working
from psesweep.cli.options import Dir, MaxJobs, Mock, Stage, SweepOrStudy, Where
from psesweep.model.limits import MAX_JOBS
from psesweep.model.wording import counted
from psesweep.study.api import Study


def gather(
    sweep_file: SweepOrStudy,
    file: Annotated[str, typer.Argument(help="A file or folder that each job has sent back.")],
    template: Annotated[
        str, typer.Option("--as", metavar="TEMPLATE", help="Its new path, from the parameters.")
    ],
    where: Where = None,
    link: Annotated[bool, typer.Option("--link", help="Make symbolic links, not copies.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace files that differ.")] = False,
    mock: Mock = False,
    stage: Stage = None,
    dir: Dir = None,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """Copy one file of each done job to a path made of its parameters.

    \b
    Example:
      psesweep gather sweep.yaml plot.png --as "plots/{{ mesh }}.png"
    """
    with working("Gathering"):
        study = Study(sweep_file, dir=dir, mock=mock, max_jobs=max_jobs, notify=say)
        count = len(study.gather(file, template, where=where, link=link, force=force, stage=stage))
    verb = "Linked" if link else "Copied"
    say(f"{verb} the file of {counted(count, 'job')}." if count else "No selected job is done.")
