"""Leads from a job that is blocked, or that waits for an earlier stage, to the cause."""

from collections.abc import Iterator
from functools import cached_property

from psesweep.model.attempts import JobStatus
from psesweep.model.record import FailureGroup
from psesweep.model.wording import counted
from psesweep.workspace.workspace import Workspace


class Sources:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._jobs, self._ledger = workspace, workspace.jobs, workspace.ledger

    def groups(self) -> list[FailureGroup]:
        """One for each stage that has blocked jobs."""
        groups = []
        for stage in self._jobs.stages:
            ids = (self._jobs.ids[row] for row in stage.rows)
            if blocked := [job for job in ids if self._ledger.status(job) is JobStatus.BLOCKED]:
                cause, detail = f"blocked, in stage '{stage.name}'", self.why_blocked(blocked[0])
                groups.append(FailureGroup(cause, blocked, 0, {}, {}, detail, ""))
        return groups

    def why_blocked(self, job: str) -> str:
        for source in self._sources(job):
            status, stage = self._ledger.status(source), self._workspace.stage_of(source)
            lead = f"Job {job} needs job {source} of stage '{stage}', which"
            if status is JobStatus.BLOCKED:
                return f"{lead} is blocked. {self.why_blocked(source)}"
            if status is JobStatus.FAILED:
                unmet = self._ledger.why_unmet(source)
                cause = unmet.cause if unmet else self._ledger.attempts(source)[-1].cause
                return f"{lead} has failed: {cause}."
        return self._troubles.get(job, "The outputs of a job that it needs are missing.")

    def why_awaited(self, job: str) -> str | None:
        unfinished = [each for each in self._sources(job) if not self._ledger.status(each).finished]
        if not unfinished:
            return None
        stage, count = self._workspace.stage_of(unfinished[0]), counted(len(unfinished), "job")
        return f"It waits for {count} of stage '{stage}', such as {unfinished[0]}."

    def _sources(self, job: str) -> Iterator[str]:
        row = self._jobs.row_of.get(job, -1)
        for link in (link for link in self._jobs.links if row in link.targets):
            yield from (self._jobs.ids[each] for each in link.sources_in(link.group_of(row)))

    @cached_property
    def _troubles(self) -> dict[str, str]:
        supplier = self._workspace.supplier(self._ledger)
        supplier.settle(lambda events: None)
        return supplier.troubles
