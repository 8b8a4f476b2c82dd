"""The jobs of a sweep, as a table."""

from psesweep.expressions import select
from psesweep.model.table import Table
from psesweep.sweep import Definition
from psesweep.tables import job_columns, take


def expand(definition: Definition, where: str | None = None) -> Table:
    jobs = definition.jobs()
    after = {"replicate": jobs.replicate, "seed": jobs.seed}
    table = job_columns({"id": jobs.ids}, jobs.parameters, after)
    return table if where is None else take(table, select(where, table.columns))
