from psesweep.cli.messages import say, working
from psesweep.cli.options import Dir, MaxJobs, Mock, Stage, SweepFile, Where
from psesweep.cli.output import Format, Output, emit
from psesweep.model.limits import MAX_JOBS
from psesweep.study.api import Study


def estimate(
    sweep_file: SweepFile,
    where: Where = None,
    format: Format = None,
    output: Output = None,
    mock: Mock = False,
    stage: Stage = None,
    dir: Dir = None,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """Show how long each job should take on each pool, with an 80% interval.

    \b
    Example:
      psesweep estimate sweep.yaml --output etc.csv
    """
    with working("Estimating"):
        study = Study(sweep_file, dir=dir, mock=mock, max_jobs=max_jobs, notify=say)
        rows = study.estimate(where, stage=stage)
    emit(rows.table, format, output)
