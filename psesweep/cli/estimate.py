from psesweep.cli.messages import say, working
from psesweep.cli.options import Dir, MaxJobs, Mock, SweepFile, Where
from psesweep.cli.output import Format, Output, emit
from psesweep.model.limits import MAX_JOBS


def estimate(
    sweep_file: SweepFile,
    where: Where = None,
    format: Format = None,
    output: Output = None,
    mock: Mock = False,
    dir: Dir = None,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """Show how long each job should take on each pool, with an 80% interval.

    \b
    Example:
      psesweep estimate sweep.yaml --output etc.csv
    """
    from psesweep.study.estimate import estimate
    from psesweep.study.workspace import Workspace

    with working("Estimating"):
        table = estimate(Workspace.open(sweep_file, dir, mock, max_jobs, notify=say), where)
    emit(table, format, output)
