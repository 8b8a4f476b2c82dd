"""A loaded sweep with its study's folder: what every use case starts from."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from psesweep.backends.protocol import BatchSystem
from psesweep.control.controller import Controller
from psesweep.control.events import DagmanEnded, Event, ResultRead, StudyRelocated
from psesweep.control.state.ledger import Ledger
from psesweep.model.attempts import Attempt, AttemptKey, Terms
from psesweep.model.jobs import Jobs, StoredJob
from psesweep.model.sweep import Pool, Sweep
from psesweep.model.wording import Notify
from psesweep.rendering.batches import container_image
from psesweep.rendering.tasks import TaskMaker
from psesweep.store.database import Store
from psesweep.store.inputs import Inputs, stat_signature
from psesweep.store.lock import writer
from psesweep.store.metadata import Dags, Identity, Provenance, SubmittedSweep
from psesweep.sweep import Definition
from psesweep.workspace import queue
from psesweep.workspace.identity import origin
from psesweep.workspace.pools import keeping_names, remembered_pools
from psesweep.workspace.readings import Readings


@dataclass(frozen=True)
class Workspace:
    """Reading from it changes nothing on disk, except that it stores the results it reads."""

    definition: Definition
    folder: Path
    system: BatchSystem
    notify: Notify

    def reopened(self) -> Self:
        """The same, having forgotten what it has read."""
        return replace(self)

    @property
    def sweep(self) -> Sweep:
        return self.definition.sweep

    @property
    def jobs(self) -> Jobs:
        return self.definition.jobs()

    @cached_property
    def pools(self) -> Sequence[Pool]:
        """With `slots` filled in, which may mean asking HTCondor."""
        pools = self.system.planning_pools(self.sweep, self.jobs, self.known_pools, self.notify)
        return keeping_names(pools, self.known_pools)

    @cached_property
    def known_pools(self) -> Sequence[Pool]:
        """Without asking HTCondor, so `slots` may be unknown, and there may be no pools."""
        with Store.reading(self.folder) as store:
            stored, widest = remembered_pools(self.sweep, store), store.get(SubmittedSweep).widest
        return self.system.known_pools(self.sweep, stored, widest)

    @cached_property
    def tasks(self) -> TaskMaker:
        """A missing input makes its jobs stale here; only `submit` refuses it."""
        return self.task_maker(self.inputs(must_exist=False))

    def inputs(self, *, must_exist: bool) -> Inputs:
        with Store.reading(self.folder) as store:
            return Inputs(self.sweep.folder, store.get(Provenance).digests, must_exist=must_exist)

    def task_maker(self, inputs: Inputs) -> TaskMaker:
        files, image = self.definition.results.files, container_image(self.sweep)
        return TaskMaker(self.sweep.recipe, files, inputs.find, image)

    def as_submitted(self, store: Store) -> bool:
        """Whether the sweep and its inputs are certainly as the latest `submit` saw them."""
        if not self.definition.has_sources:
            return True
        if store.get(SubmittedSweep).digest != self.sweep.digest:
            return False
        inputs = store.get(Provenance)
        return inputs.input_signature == stat_signature(self.sweep.folder, inputs.input_texts)

    @cached_property
    def ledger(self) -> Ledger:
        """Every attempt, with what has happened since `submit` stopped following them."""
        with Store.reading(self.folder) as store:
            attempts, terms, unchanged = store.attempts(), store.terms(), self.as_submitted(store)
        if not unchanged:
            terms |= self._present_terms(terms)
        controller = Controller(attempts, terms, self.sweep.policy.retries, self.sweep.success)
        self.catch_up(controller)
        controller.step(self.results_to_judge(controller.ledger), time.time())
        return controller.ledger

    def catch_up(self, controller: Controller) -> None:
        """With what has happened to its live attempts, unless a follower stores all that."""
        if not (live := controller.ledger.live):
            return
        if (keys := frozenset(live)) not in self._events_read:
            self._events_read[keys] = self._unstored_events(list(live.values()))
        if events := self._events_read[keys]:
            controller.step(events, time.time())

    @cached_property
    def _events_read(self) -> dict[frozenset[AttemptKey], list[Event]]:
        """Replaying a large study's event logs takes seconds, and `status` needs them twice."""
        return {}

    def _unstored_events(self, live: Sequence[Attempt]) -> list[Event]:
        with Store.reading(self.folder) as store:
            earlier, dag = origin(store.get(Identity), self.folder), store.get(Dags).current
        if writer(self.folder) and not dag:
            return []
        dagman_has_ended = dag and not (queue.running_dagman(self.folder) or writer(self.folder))
        events: list[Event] = [*queue.peek(self.folder, live, self.known_pools)]
        if earlier and earlier.copied:
            events.append(StudyRelocated(copied=True))
        elif dagman_has_ended:
            events.append(DagmanEnded())
        return events

    def results_to_judge(self, ledger: Ledger) -> Iterator[ResultRead]:
        """Every accepted result, if the sweep has a `success` to hold it to."""
        if self.sweep.success:
            accepted = filter(None, map(ledger.accepted, ledger.tried))
            for attempt, reading in self.readings().all_of(accepted):
                yield ResultRead(attempt.key, self.values(attempt.key.job), reading)

    def readings(self) -> Readings:
        return Readings(self.folder, self.definition.results, self.values)

    def values(self, job: str) -> Mapping[str, str]:
        """All that a template or expression may name, also for a job that has left the sweep."""
        row = self.jobs.row_of.get(job)
        return self.retired[job].values() if row is None else self.jobs.values(row)

    @cached_property
    def retired(self) -> Mapping[str, StoredJob]:
        """The jobs that have attempts, and have left the sweep."""
        present = self.jobs.row_of.keys()
        with Store.reading(self.folder) as store:
            return {job.id: job for job in store.jobs(store.terms().keys() - present)}

    def tally(self) -> str:
        return self.ledger.tally(self.jobs.ids)

    def warn_of_leftovers(self) -> None:
        folder, pools = self.folder, self.sweep.pools
        for warning in self.system.leftovers(folder, pools, lambda: queue.tag_and_batches(folder)):
            self.notify(warning)

    def _present_terms(self, stored: Mapping[str, Terms]) -> dict[str, Terms]:
        jobs = self.jobs
        return {
            job: terms._replace(fingerprint=self.tasks.of(jobs, row).fingerprint())
            for job, terms in stored.items()
            if (row := jobs.row_of.get(job)) is not None
        }
