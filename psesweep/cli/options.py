"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from psesweep.model.units import parse_duration


def _positive_seconds(text: str) -> float:
    try:
        seconds = parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    if seconds <= 0:
        raise typer.BadParameter("it must be more than 0")
    return seconds


SweepFile = Annotated[Path, typer.Argument(metavar="SWEEP", help="The sweep file.")]
SweepOrStudy = Annotated[
    Path, typer.Argument(metavar="SWEEP", help="The sweep file, or its study's folder.")
]
Dir = Annotated[
    Path | None,
    typer.Option("--dir", help="The study's folder. Default: runs/<name>/ beside the sweep file."),
]
Mock = Annotated[bool, typer.Option("--mock", help="Use the mock pool and its own study.")]
Where = Annotated[
    str | None,
    typer.Option(metavar="EXPR", help='Only the jobs for which this holds, as in "mesh > 20".'),
]
Stage = Annotated[
    str | None, typer.Option(metavar="NAME", help="The jobs of this stage, not of the main one.")
]
MaxJobs = Annotated[int, typer.Option(min=1, help="Refuse a sweep of more jobs than this.")]
Planner = Annotated[
    str | None, typer.Option(metavar="NAME", help="Use this planner, not the sweep's own.")
]
Time = Annotated[
    float | None,
    typer.Option(parser=_positive_seconds, metavar="DURATION", help="Search this long, as in 1s."),
]
Wait = Annotated[
    float | None,
    typer.Option(
        parser=_positive_seconds, metavar="DURATION", help="For the test job. Default: 3m."
    ),
]
Iterations = Annotated[
    int | None, typer.Option(min=1, help="Search this many rounds, which repeats exactly.")
]
Seed = Annotated[int, typer.Option(min=0, help="Seeds the random choices.")]
