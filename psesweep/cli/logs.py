import os
import re
import sys
from typing import Annotated

import typer

from psesweep.cli.messages import say
from psesweep.cli.options import Dir, MaxJobs, Mock, SweepOrStudy
from psesweep.model.limits import MAX_JOBS
from psesweep.study.api import Study

_DRIVES_A_TERMINAL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def logs(
    sweep_file: SweepOrStudy,
    job: Annotated[str, typer.Argument(help="A job's id, or any unique start of one.")],
    stderr: Annotated[bool, typer.Option("--stderr", help="Print its standard error.")] = False,
    file: Annotated[
        str | None, typer.Option(metavar="NAME", help="Print this file of its folder.")
    ] = None,
    attempt: Annotated[
        int | None, typer.Option(metavar="N", help="Of this attempt, not of the latest.")
    ] = None,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Keep printing until the job ends.")
    ] = False,
    mock: Mock = False,
    dir: Dir = None,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """Print a job's output, also while it runs and after a timeout or a hold.

    \b
    Example:
      psesweep logs sweep.yaml 3fa9 --file residuals.log --follow
    """
    study = Study(sweep_file, dir=dir, mock=mock, max_jobs=max_jobs, notify=say)
    try:
        study.logs(job, stderr=stderr, file=file, attempt=attempt, follow=follow, write=_print)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print(chunk: bytes) -> None:
    if sys.stdout.isatty():
        chunk = _DRIVES_A_TERMINAL.sub(lambda found: b"\\x%02x" % found[0][0], chunk)
    sys.stdout.buffer.write(chunk)
    sys.stdout.buffer.flush()
