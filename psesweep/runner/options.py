"""What a `submit` is asked to do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from psesweep.control.events import JobsSelected
from psesweep.model.sweep import MAIN
from psesweep.workspace.added_jobs import ids_of
from psesweep.workspace.selection import rows_where
from psesweep.workspace.workspace import Workspace


@dataclass(frozen=True)
class Options:
    where: str | None = None
    limit: int | None = None
    rerun: bool = False
    retry_failed: bool = False
    keep_stale: bool = False
    keep_going: bool = False
    skip_checks: bool = False
    planner: str | None = None
    dry_run: bool = False
    detach: bool = False
    dagman: bool = False
    update: bool = False
    only: Sequence[str] | None = None
    """The jobs that a detached controller was started for."""
    stage: str | None = None
    evaluating: Sequence[Mapping[str, str]] = ()
    """Just these points, for `Study.evaluate`."""

    @property
    def picks_points(self) -> bool:
        return self.where is None and self.stage in (None, MAIN) and not self.evaluating

    def rows(self, workspace: Workspace) -> Sequence[int]:
        jobs = workspace.jobs
        if self.evaluating:
            return [jobs.row_of[job] for job in ids_of(workspace.definition, self.evaluating)]
        if self.only is not None and not (
            workspace.definition.growth.adaptive and self.picks_points
        ):
            return [jobs.row_of[job] for job in self.only if job in jobs.row_of]
        if self.where is None and self.stage is None:
            return range(len(jobs))
        rows = rows_where(workspace.of_stage(self.stage), self.where)
        first = jobs.rows_of(self.stage or MAIN).start
        return [first + row for row in rows]

    def selection(self, rows: Sequence[int]) -> JobsSelected:
        asked = self.limit, self.rerun, self.retry_failed, self.keep_stale
        dependents = self.stage is None and self.only is None and not self.evaluating
        return JobsSelected(rows, *asked, stop_stale=self.update, dependents=dependents)
