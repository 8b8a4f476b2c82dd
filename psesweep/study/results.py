"""The results table, at any moment of a sweep."""

from collections.abc import Sequence

from psesweep.expressions import mentioned_names
from psesweep.model.table import Table
from psesweep.reporting import results_notices, results_table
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
    asked_for = _names([*columns, *sort]) | mentioned_names(where or "")
    record = read_record(
        workspace,
        include_retired=include_retired,
        asked_for=asked_for if columns or summary else None,
        brief=summary,
    )
    for notice in results_notices(record, summary):  # they may tell why a column is unknown
        workspace.notify(notice)
    return results_table(
        record,
        where=where,
        include_retired=include_retired,
        sort=sort,
        columns=columns,
        summary=summary,
    )


def _names(lists: Sequence[str]) -> set[str]:
    """Every column that --columns or --sort may mean by these."""
    names = {name.strip() for text in lists for name in (text, *text.split(","))}
    return names | {name.removeprefix("-") for name in names}
