from psesweep.cli.messages import say, working
from psesweep.cli.options import MaxJobs, Stage, SweepFile, Where
from psesweep.cli.output import Format, Output, emit
from psesweep.model.limits import MAX_JOBS
from psesweep.study.api import Study


def expand(
    sweep_file: SweepFile,
    where: Where = None,
    format: Format = None,
    output: Output = None,
    stage: Stage = None,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """List the sweep's jobs. Nothing runs, and no state is written.

    \b
    Example:
      psesweep expand sweep.yaml --where "mesh > 20" --output jobs.csv
    """
    with working("Expanding"):
        rows = Study(sweep_file, max_jobs=max_jobs, notify=say).expand(where, stage=stage)
    emit(rows.table, format, output)
