"""The results table, at any moment of a sweep."""

from collections import Counter
from collections.abc import Iterator, Sequence

from psesweep.errors import InputError
from psesweep.expressions import mentioned_names
from psesweep.model.attempts import JobStatus
from psesweep.model.curves import Curve
from psesweep.model.record import JobRecord, StudyRecord
from psesweep.model.table import Table
from psesweep.model.wording import counted
from psesweep.reporting import results_notices, results_table
from psesweep.reporting.curve_table import curve_table
from psesweep.tables import own_name
from psesweep.workspace.curves import Curves, find_curve
from psesweep.workspace.record import read_record
from psesweep.workspace.workspace import Workspace


def results(
    workspace: Workspace,
    *,
    where: str | None = None,
    include_retired: bool = False,
    sort: Sequence[str] = (),
    columns: Sequence[str] = (),
    summary: bool = False,
    by: Sequence[str] = (),
    curve: str | None = None,
) -> Table:
    """Gives notice of results that could not be read, or that a summary leaves out."""
    folded = summary or bool(by)
    if folded and curve is not None:
        raise InputError("A curve's rows cannot be folded. Give --curve without --summary or --by.")
    asked_for = _names([*columns, *sort, *by]) | mentioned_names(where or "")
    record = read_record(
        workspace,
        include_retired=include_retired,
        asked_for=asked_for if columns or folded or curve is not None else None,
        brief=folded,
    )
    for notice in results_notices(record, folded):  # they may tell why a column is unknown
        workspace.notify(notice)
    table = results_table(
        record,
        where=where,
        include_retired=include_retired,
        sort=sort,
        columns=columns if curve is None else (),
        summary=summary,
        by=by,
    )
    return table if curve is None else _curve(workspace, record, table, curve, columns)


def _curve(
    workspace: Workspace, record: StudyRecord, table: Table, name: str, columns: Sequence[str]
) -> Table:
    """For the jobs of `table`, in its order. The rows are read only as they are asked for."""
    parameters = list(dict.fromkeys(name for job in record.jobs for name in job.parameters))
    finished = {job.id: job for job in record.jobs if job.accepted}
    ids = map(str, table.columns[own_name("id", parameters)])
    jobs = [finished[job] for job in ids if job in finished]
    curves = Curves(workspace, find_curve(workspace, name, record.jobs))
    if unfinished := len(table) - len(jobs):
        workspace.notify(f"The curve leaves out {counted(unfinished, 'job')} without a result.")
    for status, count in Counter(job.status for job in jobs).items():
        if status != JobStatus.DONE:
            workspace.notify(
                f"The curve includes {counted(count, f'{status.value} job')}. To leave such jobs "
                """out: --where "status == 'done'"."""
            )
    said: set[str] = set()

    def give_notice() -> None:
        for notice in curves.notices():
            if notice not in said:
                said.add(notice)
                workspace.notify(notice)

    def read() -> Iterator[tuple[JobRecord, Curve]]:
        yield from curves.of(jobs)
        give_notice()

    names = curves.names(jobs)
    give_notice()
    return curve_table(table, parameters, names, read, columns)


def _names(lists: Sequence[str]) -> set[str]:
    """Every column that --columns, --sort or --by may mean by these."""
    names = {name.strip() for text in lists for name in (text, *text.split(","))}
    return names | {name.removeprefix("-") for name in names}
