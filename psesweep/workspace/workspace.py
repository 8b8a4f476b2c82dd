"""A loaded sweep with its study's folder: what every use case starts from."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from psesweep.backends.protocol import BatchSystem
from psesweep.control.controller import Controller
from psesweep.control.events import DagmanEnded, Event, ResultRead, StudyRelocated
from psesweep.control.state.ledger import Ledger
from psesweep.errors import StudyError
from psesweep.model.attempts import Attempt, AttemptKey, Terms
from psesweep.model.growth import AddedJob
from psesweep.model.jobs import Jobs, StoredJob
from psesweep.model.record import Reading
from psesweep.model.sweep import MAIN, Pool, Sweep
from psesweep.model.wording import Notify
from psesweep.rendering.batches import container_image
from psesweep.rendering.stage_tasks import StageTasks, first_fingerprint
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
from psesweep.workspace.stage_readings import StageReadings
from psesweep.workspace.supply import Supplier


@dataclass(frozen=True)
class Workspace:
    """Reading from it changes nothing on disk, except that it stores the results it reads."""

    definition: Definition
    folder: Path
    system: BatchSystem
    notify: Notify
    stage: str = MAIN
    whole: "Workspace | None" = None
    """If this shows only one stage, the workspace that has them all."""

    def reopened(self) -> Self:
        """The same, having forgotten what it has read."""
        return replace(self, whole=self.whole and self.whole.reopened())

    def of_stage(self, name: str | None = None) -> "Workspace":
        """For reading one stage's jobs and results, by default the main stage's."""
        definition = self.definition.of_stage(name or MAIN)
        if definition is self.definition:
            return self
        return replace(self, definition=definition, stage=name or MAIN, whole=self)

    def with_added(self, added: Sequence[AddedJob]) -> Self:
        return replace(self, definition=self.definition.with_added(added)) if added else self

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
    def tasks(self) -> StageTasks:
        """A missing input makes its jobs stale here; only `submit` refuses it."""
        return self.task_maker(self.inputs(must_exist=False))

    def inputs(self, *, must_exist: bool) -> Inputs:
        known: Mapping[str, str] = {}
        with suppress(StudyError), Store.reading(self.folder) as store:  # it may be being rebuilt
            known = store.get(Provenance).digests
        return Inputs(self.sweep.folder, known, must_exist=must_exist)

    def task_maker(self, inputs: Inputs) -> StageTasks:
        def maker(stage: Definition) -> TaskMaker:
            image = container_image(stage.sweep)
            return TaskMaker(stage.sweep.recipe, stage.results.files, inputs.find, image)

        return StageTasks({s: maker(self.definition.of_stage(s)) for s in self.sweep.recipes})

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
        if self.whole:
            return self.whole.ledger
        with Store.reading(self.folder) as store:
            attempts, terms, unchanged = store.attempts(), store.terms(), self.as_submitted(store)
            terms |= store.blocked()
        if not unchanged:
            terms |= self._present_terms(terms)
        controller = Controller(attempts, terms, self.sweep.policy.retries, self.sweep.conditions)
        ledger, live = controller.ledger, len(controller.ledger.live)
        self.catch_up(controller)
        controller.step(self.results_to_judge(ledger), time.time())
        if self.sweep.stages and (not unchanged or len(ledger.live) < live):
            self.supplier(ledger).settle(lambda events: controller.step(events, time.time()))
        return ledger

    def supplier(self, ledger: Ledger) -> Supplier:
        def own_fingerprint(row: int) -> str | None:
            has_sources = self.definition.has_sources
            return self.tasks.of(self.jobs, row).fingerprint() if has_sources else None

        return Supplier(self, ledger, own_fingerprint)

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
        """The accepted results that a `success` must judge, or that a stage waits for."""
        conditions = self.sweep.conditions
        judged = (
            (job for job in ledger.tried if self.stage_of(job) in conditions) if conditions else ()
        )
        attempts = {*filter(None, map(ledger.accepted, judged)), *map(ledger.get, ledger.unjudged)}
        if attempts:
            yield from (self.result(*each) for each in self.readings().all_of(attempts))

    def result(self, attempt: Attempt, reading: Reading) -> ResultRead:
        job = attempt.key.job
        return ResultRead(attempt.key, self.values(job), reading, self.stage_of(job))

    def readings(self) -> Readings:
        if not self.sweep.stages:
            return Readings(self.folder, self.definition.results, self.values)
        readers = {name: self.definition.of_stage(name).results for name in self.sweep.recipes}
        by_stage = {name: Readings(self.folder, its, self.values) for name, its in readers.items()}
        return StageReadings(by_stage, self.stage_of)

    def stage_of(self, job: str) -> str:
        row = self.jobs.row_of.get(job)
        if row is None:
            return self._others[job].stage
        return self.jobs.stage_name(row) if self.sweep.stages else self.stage

    def values(self, job: str) -> Mapping[str, str]:
        """All that a template or expression may name, also for a job that has left the sweep."""
        row = self.jobs.row_of.get(job)
        return self._others[job].values() if row is None else self.jobs.values(row)

    @cached_property
    def retired(self) -> Mapping[str, StoredJob]:
        """The jobs that have attempts, and have left the sweep."""
        shown = self.sweep.recipes.keys() if self.sweep.stages else [self.stage]
        return {job: stored for job, stored in self._others.items() if stored.stage in shown}

    @cached_property
    def _others(self) -> Mapping[str, StoredJob]:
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
            job: terms._replace(fingerprint=first_fingerprint(self.tasks.of(jobs, row)))
            for job, terms in stored.items()
            if (row := jobs.row_of.get(job)) is not None
        }
