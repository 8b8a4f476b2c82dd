from psesweep.cli.messages import say, working
from psesweep.cli.options import MaxJobs, SweepFile, Where
from psesweep.cli.output import Format, Output, emit
from psesweep.model.limits import MAX_JOBS


def expand(
    sweep_file: SweepFile,
    where: Where = None,
    format: Format = None,
    output: Output = None,
    max_jobs: MaxJobs = MAX_JOBS,
) -> None:
    """List the sweep's jobs. Nothing runs, and no state is written.

    \b
    Example:
      psesweep expand sweep.yaml --where "mesh > 20" --output jobs.csv
    """
    from psesweep.study.expand import expand
    from psesweep.sweep import load

    with working("Expanding"):
        definition = load(sweep_file, max_jobs)
        table = expand(definition, where)
    for warning in definition.warnings:
        say(f"Warning: {warning}")
    emit(table, format, output)
