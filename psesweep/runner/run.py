"""One `submit`'s hold on a study. It takes a sweep in the same way at its start and in mid-run."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from psesweep.control.events import JobsAdded
from psesweep.model.batches import batch_of_the_moment
from psesweep.model.wording import counted
from psesweep.runner.dagman.ownership import take_over
from psesweep.runner.growing import Grower
from psesweep.runner.journal import StudyJournal
from psesweep.runner.loop import Loop
from psesweep.runner.preparation import Preparation
from psesweep.runner.relocation import settle_in
from psesweep.store.database import Store
from psesweep.store.metadata import AddedPoints, Identity, SubmittedSweep
from psesweep.workspace.queue import backend_of, controller_of
from psesweep.workspace.retired import warn_of_retired_results
from psesweep.workspace.workspace import Workspace


class Run:
    """The caller holds the study's lock."""

    prepared: Preparation
    workspace: Workspace
    journal: StudyJournal
    loop: Loop

    def __init__(self, store: Store, prepared: Preparation) -> None:
        self.store, study = store, prepared.workspace.folder
        settle_in(study, store)
        if took_over := take_over(study, store):
            prepared.workspace.notify("Took the study over from DAGMan. Its running jobs carry on.")
        first_batch = max(store.next_batch(), batch_of_the_moment(time.time()))
        self.controller = controller_of(store, only_under_way=False, first_batch=first_batch)
        self._took_over = took_over
        self.grower: Grower | None = None
        self._troubles_told: set[str] = set()
        self._selected: tuple[Sequence[int], set[str]] = (), set()
        """The journal's rows, with their ids."""
        self._connect(prepared)

    def load(self) -> None:
        """Catch up with the queue, select jobs, and make the prepared sweep the study's."""
        prepared, loop, ledger = self.prepared, self.loop, self.controller.ledger
        workspace, options, row_of = self.workspace, prepared.options, self.workspace.jobs.row_of
        self.backend.adopt(list(ledger.live.values()))
        loop.step([self._loaded, *self.backend.poll()])
        changing_hands, self._took_over = self._took_over, False
        queued = {row_of[key.job] for key in ledger.live if key.job in row_of}
        if changing_hands:
            loop.settle()
        warn_of_retired_results(workspace)
        edited = self.store.get(SubmittedSweep).queue_digest != prepared.queue_digest()
        selection = replace(
            options.selection(prepared.rows),
            inherited=queued if changing_hands or options.dagman else (),
            requeue=edited or options.dagman,
        )
        growing, self.grower = workspace.definition.growth.adaptive, None
        if workspace.sweep.stages:  # first, to know which jobs are done
            loop.step(workspace.results_to_judge(ledger))
            self.supply_afresh(growing=False)
            loop.step([selection])
            self.supply_afresh(growing)
        else:
            loop.step(chain(workspace.results_to_judge(ledger), [selection]))
        if growing:
            self.grower = Grower(prepared, ledger, sum(self.backend.slots().values()))
            self._keep_picks()

    def supply_afresh(self, growing: bool) -> None:
        self.journal.supplier = self.prepared.supplier(self.controller.ledger, growing)
        self.supply()

    def supply(self) -> None:
        supplier = self.journal.supplier
        supplied = supplier.settle(self.loop.step)
        if supplied and self.grower:
            self.grower.note_supplied(self.workspace, supplied)
        for trouble in set(supplier.troubles.values()) - self._troubles_told:
            self._troubles_told.add(trouble)
            self.workspace.notify(f"Warning: a later stage is blocked. {trouble}")

    def grow(self) -> None:
        """Take in whatever jobs the sweep has to add."""
        if not (grower := self.grower):
            return
        began, was_open, ids = time.monotonic(), grower.is_open, self.workspace.jobs.ids
        if self._selected[0] is not self.journal.selected:
            self._selected = self.journal.selected, {ids[row] for row in self.journal.selected}
        if added := grower.more_jobs(self.workspace, self._selected[1]):
            self.prepared = self.prepared.with_added(added)
            self.workspace = self.prepared.workspace
            self.journal.follow(self.prepared)
            self.loop.step([JobsAdded(self.prepared.loaded(self.controller.ledger))])
            self._keep_picks()
        if added or was_open != grower.is_open:
            self.supply_afresh(grower.is_open)
            grower.rest(time.monotonic() - began)

    def _keep_picks(self) -> None:
        if self.workspace.definition.growth.search and self.workspace.sweep.recipe.given:
            main, attempts = self.workspace.of_stage().jobs, self.controller.ledger.attempts
            picked = [main.point(row) for row, job in enumerate(main.ids) if not attempts(job)]
            with self.store.transaction():
                self.store.put(replace(self.store.get(AddedPoints), picked=picked))

    def switch_to(self, prepared: Preparation) -> None:
        """The jobs stay in the queue, but the pools and so the backend may be others."""
        before = self.backend, self.journal.reader
        self._connect(prepared)
        for each in before:
            each.close()

    def tell_of_retired_jobs(self) -> None:
        staying = {a.key.job for a in self.controller.ledger.live.values() if not a.stopping}
        if retired := staying - self.workspace.jobs.row_of.keys():
            self.workspace.notify(
                f"Also waiting for {counted(len(retired), 'job')} that had started before leaving "
                "the sweep: see 'psesweep results --all', or use 'psesweep cancel'."
            )

    def close(self) -> None:
        self.backend.close()
        self.journal.reader.close()
        if self.grower:
            self.grower.close()

    def _connect(self, prepared: Preparation) -> None:
        """Whatever can be refused comes before the switch."""
        store, workspace = self.store, prepared.workspace
        self._loaded = prepared.loaded(self.controller.ledger)
        with store.transaction():
            store.put(prepared.identity(store.get(Identity)))
        journal = StudyJournal(prepared, store, self.controller.ledger)
        self.backend = backend_of(store, workspace.folder, prepared.pools)
        self.prepared, self.workspace, self.journal = prepared, workspace, journal
        self.loop = Loop(self.controller, self.backend, journal)
