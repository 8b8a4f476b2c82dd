"""The results table, at any moment of a sweep."""

from collections.abc import Sequence

from psesweep.model.table import Table
from psesweep.reporting import results_notices, results_table
from psesweep.study.record import read_record
from psesweep.study.workspace import Workspace


def results(
    workspace: Workspace,
    *,
    where: str | None = None,
    include_retired: bool = False,
    sort: Sequence[str] = (),
    columns: Sequence[str] = (),
    summary: bool = False,
) -> Table:
    """Gives notice of results that could not be read, or that a summary leaves out."""
    record = read_record(workspace, include_retired=include_retired)
    table = results_table(
        record,
        where=where,
        include_retired=include_retired,
        sort=sort,
        columns=columns,
        summary=summary,
    )
    for notice in results_notices(record, summary):
        workspace.notify(notice)
    return table
