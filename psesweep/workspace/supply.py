"""Works out what earlier stages give each job, and so its fingerprint, and puts that in place.

A job's fingerprint covers the bytes that it is given, and not the attempts that made them. So a
source that runs again to the same effect leaves it done.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from psesweep.control.actions import Action, Save
from psesweep.control.events import JobsSupplied
from psesweep.control.growth.readiness import Readiness
from psesweep.control.state.ledger import Ledger
from psesweep.model.attempts import BLOCKED, Attempt, JobStatus, State
from psesweep.model.batches import attempt_folder, given_folder
from psesweep.model.stages import SOURCES_FOLDER, TABLE_FILE, Link
from psesweep.model.wording import counted
from psesweep.workspace.outputs import Listing, Outputs
from psesweep.workspace.stage_table import write_stage_table

if TYPE_CHECKING:
    from psesweep.workspace.workspace import Workspace

Group = tuple[Link, int]
_JOBS_NAMED = 50


class _Given(NamedTuple):
    """By one group of sources."""

    sources: Sequence[tuple[Attempt, Listing | None]]
    digest: str


class Supplier:
    def __init__(
        self,
        workspace: "Workspace",
        ledger: Ledger,
        own_fingerprint: Callable[[int], str | None],
        growing: bool = False,
    ) -> None:
        """`own_fingerprint` is a row's without what it is given; None leaves that row as it is."""
        self.troubles: dict[str, str] = {}
        """Why a job is blocked although its sources have succeeded."""
        self._workspace, self._ledger, self._own = workspace, ledger, own_fingerprint
        self._jobs, self._study = workspace.jobs, workspace.folder
        self._outputs = Outputs(self._study, workspace.sweep, self._jobs)
        self._readiness = Readiness(self._jobs, growing)
        self._given: dict[Group, _Given] = {}
        self._missing: dict[Group, str | None] = {}
        if self._jobs.links:
            self._readiness.note(enumerate(map(ledger.status, self._jobs.ids)))

    def note(self, action: Action) -> None:
        if isinstance(action, Save) and self._jobs.links:
            row_of, statuses = self._jobs.row_of, action.statuses.items()
            self._readiness.note((row_of[job], status) for job, status in statuses if job in row_of)

    def settle(self, step: Callable[[list[JobsSupplied]], object]) -> set[str]:
        """Returns the jobs supplied. One that proves done, or blocked, settles others in turn."""
        supplied = set[str]()
        while self._readiness.has_news:
            if fingerprints := self._changed_fingerprints():
                step([JobsSupplied(fingerprints)])
                rows = map(self._jobs.row_of.__getitem__, fingerprints)
                self._readiness.note(zip(rows, map(self._ledger.status, fingerprints), strict=True))
                supplied.update(fingerprints)
        return supplied

    def deliver(self, attempts: Iterable[Attempt], study: Path | None = None) -> None:
        """Each folder appears whole. `study` is where the batch is, if that is a dry run."""
        for attempt in attempts:
            needs = self._readiness.needs(self._jobs.row_of[attempt.key.job])
            if not needs or attempt.placeholder:
                continue
            folder = given_folder(study or self._study, attempt)
            shutil.rmtree(partial := folder.with_suffix(".giving"), ignore_errors=True)
            partial.mkdir()
            self._gather(needs)
            for group in needs:
                self._put(group, partial)
            shutil.rmtree(folder, ignore_errors=True)
            partial.rename(folder)

    def _changed_fingerprints(self) -> dict[str, str]:
        changed, verdicts = self._readiness.take_changes()
        for group in changed:
            self._given.pop(group, None)
            self._missing.pop(group, None)
        owns = {row: own for row in verdicts if (own := self._own(row)) is not None}
        ready = {row: self._readiness.needs(row) for row in owns if not verdicts[row]}
        self._gather({group for needs in ready.values() for group in needs})
        found = {}
        for row, own in owns.items():
            job = self._jobs.ids[row]
            self.troubles.pop(job, None)
            fingerprint = verdicts[row] or self._fingerprint(job, own, ready[row])
            if fingerprint != self._ledger.terms_of(job).fingerprint:
                found[job] = fingerprint
        return found

    def _fingerprint(self, job: str, own: str, needs: Sequence[Group]) -> str:
        made_from = " ".join([own, *(self._given[group].digest for group in needs)])
        fingerprint = hashlib.sha256(made_from.encode()).hexdigest()[:24]
        since = self._ledger.terms_of(job).since
        done = (a for a in self._ledger.attempts(job)[since - 1 :] if a.state is State.DONE)
        if any(fingerprint in (attempt.fingerprint, attempt.accepted_for) for attempt in done):
            return fingerprint
        if trouble := next(filter(None, map(self._lacking, needs)), None) or self._clash(needs):
            self.troubles[job] = trouble
            return BLOCKED
        return fingerprint

    def _gather(self, groups: Iterable[Group]) -> None:
        ids, ledger = self._jobs.ids, self._ledger
        sources = {}
        for link, number in (group for group in groups if group not in self._given):
            jobs = (ids[row] for row in link.sources_in(number))
            done = (ledger.accepted(job) for job in jobs if ledger.status(job) is JobStatus.DONE)
            sources[link, number] = list(filter(None, done))
        if not sources:
            return
        listings = self._outputs.of(attempt for each in sources.values() for attempt in each)
        tabled = [a for (link, _), each in sources.items() if link.table for a in each]
        rows = {
            attempt.key: _digest([self._workspace.values(attempt.key.job), reading.fields])
            for attempt, reading in self._workspace.readings().all_of(tabled)
        }
        for group, attempts in sources.items():
            content = [
                [
                    rows.get(a.key),
                    {name: file.digest for name, file in (listings[a.key] or {}).items()},
                ]
                for a in sorted(attempts, key=lambda attempt: attempt.key)
            ]
            self._given[group] = _Given([(a, listings[a.key]) for a in attempts], _digest(content))

    def _lacking(self, group: Group) -> str | None:
        if group not in self._missing:
            spoilt = list(self._spoilt(group))
            self._missing[group] = self._remedy(spoilt) if spoilt else None
        return self._missing[group]

    def _spoilt(self, group: Group) -> Iterator[str]:
        for attempt, listing in self._given[group].sources:
            folder = attempt_folder(self._study, attempt)
            if listing is None or not all(f.is_at(folder / name) for name, f in listing.items()):
                yield attempt.key.job

    def _remedy(self, spoilt: Sequence[str]) -> str:
        stage = self._jobs.stage_name(self._jobs.row_of[spoilt[0]])
        return (
            f"The outputs of {counted(len(spoilt), 'job')} are missing, or have been changed. To "
            f"make them again, submit with --rerun --stage {stage} "
            f'--where "id in {list(spoilt[:_JOBS_NAMED])}"'
        )

    def _clash(self, needs: Sequence[Group]) -> str | None:
        giver: dict[str, str] = {}
        plain = [self._given[group].sources for group in needs if not group[0].table]
        for attempt, listing in (source for sources in plain for source in sources):
            for name in listing or ():
                if (other := giver.setdefault(name, attempt.key.job)) != attempt.key.job:
                    return f"Jobs {other} and {attempt.key.job} both give it {name}. Rename one."
        return None

    def _put(self, group: Group, folder: Path) -> None:
        sources, table = self._given[group].sources, group[0].table
        places: Mapping[str, str] = {
            attempt.key.job: f"{SOURCES_FOLDER}/{attempt.key.job}" if table else "."
            for attempt, listing in sources
            if listing
        }
        for attempt, listing in sources:
            for name in listing or ():
                link = folder / places[attempt.key.job] / name
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(
                    os.path.relpath(attempt_folder(self._study, attempt) / name, link.parent)
                )
        if table:
            stage = self._workspace.of_stage(self._jobs.stage_name(group[0].sources.start))
            write_stage_table(
                stage, [attempt for attempt, _ in sources], places, folder / TABLE_FILE
            )


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
