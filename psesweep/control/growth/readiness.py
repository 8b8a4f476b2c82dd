"""Which jobs the earlier stages have made ready, or have blocked."""

from collections.abc import Iterable, Mapping

import numpy as np

from psesweep.model.attempts import AWAITED, BLOCKED, JobStatus
from psesweep.model.jobs import Jobs
from psesweep.model.stages import Link

_OPEN, _DONE, _FAILED = range(3)
_STATE = {JobStatus.DONE: _DONE, JobStatus.FAILED: _FAILED, JobStatus.BLOCKED: _FAILED}


class Readiness:
    """It counts each group's sources by their state, so a change costs only what it touches."""

    def __init__(self, jobs: Jobs, growing: bool = False) -> None:
        """While the sweep is `growing`, a job that gets several rows may yet be due more."""
        self._jobs, self._state = jobs, np.full(len(jobs), _OPEN)
        self._counts = {link: np.zeros((link.groups, 3), dtype=np.int64) for link in jobs.links}
        self._held = {link for link in jobs.links if growing and _folds(link, jobs)}
        self._changed = {(link, group) for link in jobs.links for group in range(link.groups)}
        for link, counts in self._counts.items():
            counts[:, _OPEN] = np.bincount(link.source_group, minlength=link.groups)

    def note(self, statuses: Iterable[tuple[int, JobStatus]]) -> None:
        """By row."""
        for row, status in statuses:
            before, after = int(self._state[row]), _STATE.get(status, _OPEN)
            self._state[row] = after
            for link in self._counts if after != _OPEN or before != after else ():
                if row in link.sources:
                    group = int(link.source_group[row - link.sources.start])
                    earlier = self._verdict(link, group)
                    self._counts[link][group, before] -= 1
                    self._counts[link][group, after] += 1
                    if not earlier or earlier != self._verdict(link, group):
                        self._changed.add((link, group))

    @property
    def has_news(self) -> bool:
        return bool(self._changed)

    def take_changes(self) -> tuple[set[tuple[Link, int]], Mapping[int, str | None]]:
        """The changed groups, and their targets: `AWAITED`, `BLOCKED`, or None if ready."""
        changed, self._changed = self._changed, set()
        rows = {row for link, group in changed for row in link.targets_in(group)}
        return changed, {row: self.verdict(row) for row in sorted(rows)}

    def verdict(self, row: int) -> str | None:
        verdicts = [self._verdict(link, group) for link, group in self.needs(row)]
        return BLOCKED if BLOCKED in verdicts else AWAITED if AWAITED in verdicts else None

    def needs(self, row: int) -> list[tuple[Link, int]]:
        return [(link, link.group_of(row)) for link in self._counts if row in link.targets]

    def _verdict(self, link: Link, group: int) -> str | None:
        unfinished, done, failed = self._counts[link][group].tolist()
        if failed and not (link.partial and (done or unfinished)):
            return BLOCKED
        return AWAITED if unfinished or link in self._held else None


def _folds(link: Link, jobs: Jobs) -> bool:
    stage = jobs.stage_of(link.targets.start)
    return link.table and not (stage and stage.each_job)
