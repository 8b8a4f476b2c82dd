from psesweep.cli.messages import say, working
from psesweep.cli.options import Dir, MaxJobs, Mock, SweepFile, Where
from psesweep.model.limits import MAX_JOBS
from psesweep.model.wording import counted
from psesweep.study.api import Study


def cancel(
    sweep_file: SweepFile,
    where: Where = None,
    mock: Mock = False,
    dir: Dir = None,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """Remove the study's jobs from the queue. The next submit runs them.

    \b
    Example:
      psesweep cancel sweep.yaml --where "mesh > 100"
    """
    with working("Cancelling"):
        count = Study(sweep_file, dir=dir, mock=mock, max_jobs=max_jobs, notify=say).cancel(where)
    say(f"Cancelled {counted(count, 'job')}." if count else "No job was in the queue.")
