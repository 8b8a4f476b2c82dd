from psesweep.cli.messages import say, working
from psesweep.cli.options import Dir, MaxJobs, Mock, Stage, SweepOrStudy, Where
from psesweep.errors import InputError
from psesweep.model.limits import MAX_JOBS
from psesweep.model.wording import counted
from psesweep.study.api import Study


def cancel(
    sweep_file: SweepOrStudy,
    where: Where = None,
    mock: Mock = False,
    stage: Stage = None,
    dir: Dir = None,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """Remove the study's jobs from the queue. The next submit runs them.

    \b
    Example:
      psesweep cancel sweep.yaml --where "mesh > 100"
    """
    from psesweep.study.cancel import cancel_in, study_of

    with working("Cancelling"):
        try:
            study = Study(sweep_file, dir=dir, mock=mock, max_jobs=max_jobs, notify=say)
        except InputError as error:
            if where or stage or not (folder := study_of(sweep_file, dir, mock)):
                raise
            say(f"Warning: {error} Cancelling the jobs of {folder} all the same.")
            count = cancel_in(folder, None)
        else:
            count = study.cancel(where, stage=stage)
    say(f"Cancelled {counted(count, 'job')}." if count else "No job was in the queue.")
