"""Runs one version of a sweep: it applies the folders' rules at the right moments."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from psesweep.control import actions
from psesweep.control.dispatch.dag import plan_dag
from psesweep.control.dispatch.dispatcher import Dispatcher
from psesweep.control.events import JobsSelected, SlotsListed, SweepLoaded
from psesweep.control.failures import retries
from psesweep.control.failures.waste import Waste
from psesweep.control.growth import edits
from psesweep.control.growth.selection import select
from psesweep.control.state.sweep_state import SweepState
from psesweep.control.steering import redirection, rescues
from psesweep.control.steering.steering import Steering
from psesweep.model.attempts import Attempt, AttemptKey, JobStatus
from psesweep.model.directions import Directions
from psesweep.model.events import AttemptEvent, Started


class Scheduler:
    def __init__(self, state: SweepState, first_batch: int) -> None:
        self.state = state
        self.steering = Steering(state.sweep, state.ledger, state.eligibility)
        self.dispatcher = Dispatcher(state, first_batch)
        self._ledger, self._outbox = state.ledger, state.outbox
        self._waste = Waste(state.sweep)
        self._slots = 0
        self._sites_to_serve: list[str] = []

    def select(self, selection: JobsSelected) -> None:
        selected = select(self.state, selection)
        self._outbox.add(actions.SaveSweep(self._ledger.take_attempts(), selected))

    def admit(self, jobs: Collection[str]) -> None:
        edits.admit(self.state, jobs)

    def grown(self, sweep: SweepLoaded) -> "Scheduler":
        """For more jobs. It keeps what the ledger cannot tell again."""
        old, jobs = self.state, sweep.jobs
        state = SweepState(sweep, self._ledger, self._outbox, old.placeholders)
        state.early_failures, state.planned_pools = old.early_failures, old.planned_pools
        state.may_halt, state.banned, state.to_redirect = old.may_halt, old.banned, old.to_redirect
        state.moves = {job: move._replace(row=jobs.row_of[job]) for job, move in old.moves.items()}
        unselected = set(old.jobs.ids) - {old.jobs.ids[row] for row in old.selected}
        unselected |= {
            job for job in self._ledger.tried if self._ledger.status(job) is JobStatus.CANCELLED
        }
        state.select(row for row, job in enumerate(jobs.ids) if job not in unselected)
        successor = Scheduler(state, self.dispatcher.batch_number)
        successor.steering.take_over_from(self.steering)
        successor._waste = self._waste
        self._outbox.add(actions.SaveSweep(self._ledger.take_attempts(), sorted(state.selected)))
        return successor

    def note_prediction(self, attempt: Attempt, event: AttemptEvent) -> None:
        """What the model expects of an attempt at its start is what it will be judged by."""
        row = self.state.jobs.row_of.get(attempt.key.job)
        if isinstance(event, Started) and row is not None and attempt.pool:
            predicted = attempt.predicted or self.steering.predict(row, attempt.pool)
            self._ledger.put(replace(attempt, predicted=predicted))

    def follow_up(self, changed: Sequence[AttemptKey], now: float) -> None:
        retries.follow_up(self.state, changed, now)
        last = bool(changed) and not (self._ledger.live or self.state.backlog.pending)
        for notice in self._waste.notices(map(self._ledger.get, changed), last):
            self._outbox.notify(notice)

    def steer(self, listed: SlotsListed, now: float) -> None:
        """Review if that is due, redirect the waiting jobs, and start a round of submissions."""
        state, slots, self._slots = self.state, listed.slots, sum(listed.slots.values())
        state.keeping_stale = ()
        retries.halt_if_hopeless(state)
        due = self.steering.due(now, state.needs_review or rescues.slot_has_come(state), listed)
        due |= self.dispatcher.ready_to_bundle(self._slots)
        if due and (self._ledger.live or state.backlog.pending):
            redirection.follow(state, self._review(slots, now), slots, now)
        rescues.release_placeholders(state)
        if keys := state.to_redirect:
            if waiting := [a for a in self._ledger.waiting_units() if a.key in keys]:
                self._outbox.add(actions.Redirect(waiting))
            keys.clear()
        self._sites_to_serve = state.backlog.sites()
        self.query_next_site()

    def query_next_site(self) -> None:
        """One site after the other, as `max_running` counts the jobs at all of them."""
        while self._sites_to_serve:
            site = self._sites_to_serve.pop(0)
            if self.dispatcher.due_at(site, self._slots):
                self._outbox.add(actions.QueryRoom(site))
                return

    def submit(self, site: str, room: int, now: float) -> None:
        """One batch a round, so that the first jobs start while later ones are being written."""
        if room > 0 and (units := self.dispatcher.due_at(site, self._slots)[:room]):
            batch = self.dispatcher.next_batch(units, now)
            self._outbox.add(actions.WriteBatch(batch), actions.Submit(batch))
        self.query_next_site()

    def plan_dag(self, slots: Mapping[str, int], first_batch: int, now: float) -> None:
        dag = plan_dag(self.state, self._review(slots, now), first_batch, now)
        self._outbox.add(dag)

    def save_what_is_learned(self, finished: bool, now: float) -> None:
        """A finished run's forecast says nothing about jobs that it did not select."""
        self.steering.learn(now)
        progress = self.steering.progress
        progress = replace(progress, forecast=None, work_done=None) if finished else progress
        self._outbox.add(actions.SaveProgress(progress, self.steering.trails))

    def _review(self, slots: Mapping[str, int], now: float) -> Directions:
        steering, state = self.steering, self.state
        directions = steering.direct(
            steering.review(state.waiting_rows(), slots, now, state.placeholders.in_hand())
        )
        state.needs_review = False
        state.backlog.follow(directions)
        self.dispatcher.reviewed()
        self._outbox.add(
            actions.SaveProgress(steering.progress, steering.trails),
            *map(actions.ReportShortfall, directions.warnings),
        )
        return directions
