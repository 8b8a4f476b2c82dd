"""What the rules share while one version of a sweep runs. All of it can be made again from the
ledger, so none of it is stored."""

from collections.abc import Collection, Iterable

import numpy as np

from psesweep.control.dispatch.backlog import Backlog, PendingJob
from psesweep.control.events import SweepLoaded
from psesweep.control.failures.black_holes import Place
from psesweep.control.failures.eligibility import Eligibility
from psesweep.control.failures.halting import EarlyFailures
from psesweep.control.state.mutable_ledger import MutableLedger
from psesweep.control.state.outbox import Outbox
from psesweep.control.state.placeholders import Placeholders
from psesweep.model.arrays import Ints
from psesweep.model.attempts import AWAITED, Attempt, AttemptKey, State
from psesweep.model.sweep import MAIN


class SweepState:
    def __init__(
        self, sweep: SweepLoaded, ledger: MutableLedger, outbox: Outbox, placeholders: Placeholders
    ) -> None:
        self.placeholders = placeholders
        self.sweep, self.jobs, self.ledger, self.outbox = sweep, sweep.jobs, ledger, outbox
        self.eligibility = Eligibility(sweep, ledger)
        self.requests = self.eligibility.requests
        self.selected: set[int] = set()
        """The rows that may be submitted."""
        self.awaited: set[int] = set()
        """Those of them that wait for an earlier stage."""
        self.keeping_stale: Collection[str] = ()
        """Jobs whose results are to be accepted as soon as their fingerprints are known."""
        self.backlog = Backlog(sweep.pools)
        self.moves: dict[str, PendingJob] = {}
        """Where each moved straggler goes, once its old attempt has left the queue."""
        self.to_redirect: set[AttemptKey] = set(ledger.live)
        """At first all: an earlier process may have died before it sent a placement."""
        self.needs_review = True
        self.banned: Collection[Place] = ()
        self.planned_pools: set[str] = set()
        self.may_halt = sweep.halt_early
        self.early_failures = EarlyFailures(sweep.tuning.failures)
        for attempt in ledger.ended:
            if attempt.state is State.DONE and ledger.counts_now(attempt):
                self.watch_for_halt(attempt)

    def watch_for_halt(self, ended: Attempt) -> None:
        """Only the main stage's failures can burn a whole sweep."""
        if self.jobs.stage_name(self.jobs.row_of.get(ended.key.job, 0)) == MAIN:
            self.early_failures.observe(ended)

    def select(self, rows: Iterable[int]) -> None:
        for row in rows:
            self.selected.add(row)
            job = self.jobs.ids[row]
            terms = self.ledger.terms_of(job)
            if terms.fingerprint == AWAITED:
                self.awaited.add(row)
            elif terms.ready and self.ledger.status(job).to_submit:
                self.backlog.pending.add(row)

    def deselect(self, jobs: Collection[str] | None) -> None:
        """These, or all."""
        row_of = self.jobs.row_of
        rows = set(self.selected) if jobs is None else {row_of[j] for j in jobs if j in row_of}
        self.selected -= rows
        self.awaited -= rows
        self.backlog.drop(rows)

    def waiting_rows(self) -> Ints:
        """Jobs that are not running: queued, yet to be submitted, or not yet ready."""
        live, row_of = self.ledger.live.values(), self.jobs.row_of
        queued = {a.key.job for a in live if a.state is State.QUEUED and not a.stopping}
        queued -= {a.key.job for a in live if a.state is State.RUNNING}
        rows = (
            self.backlog.pending | self.awaited | {row_of[job] for job in queued if job in row_of}
        )
        return np.array(sorted(rows), dtype=np.int64)
