"""The one way in which a study's state changes."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import TYPE_CHECKING, assert_never

from psesweep.control import actions, events
from psesweep.control.actions import Action
from psesweep.control.failures import dag_retries
from psesweep.control.state import ownership
from psesweep.control.state.ledger import Ledger
from psesweep.control.state.mutable_ledger import MutableLedger
from psesweep.control.state.outbox import Outbox
from psesweep.control.state.placeholders import Placeholders
from psesweep.control.state.success import Success
from psesweep.model.attempts import Attempt, AttemptKey, State, Terms
from psesweep.model.events import AttemptEvent
from psesweep.model.sweep import MAIN, Source

if TYPE_CHECKING:
    from psesweep.control.scheduler import Scheduler

_REMOVE_AGAIN_SECONDS = 30


class Controller:
    """It starts from a stored record, and keeps that up to date from events.

    A command that only reads uses it for no more, and drops the actions. Once a sweep has been
    loaded, its `Scheduler` also decides what to run, and where.
    """

    def __init__(
        self,
        attempts: Iterable[Attempt] = (),
        terms: Mapping[str, Terms] | None = None,
        retries: int = 2,
        success: Source | Mapping[str, Source] | None = None,
        first_batch: int = 0,
    ) -> None:
        self._ledger = MutableLedger(attempts, terms, retries)
        self._success, self._staged = _judges(success), False
        self._first_batch = first_batch
        self._outbox = Outbox()
        self._placeholders = Placeholders()
        self._scheduler: Scheduler | None = None
        self._changed: list[AttemptKey] = []
        self._remove_again: dict[AttemptKey, float] = {}

    @property
    def ledger(self) -> Ledger:
        return self._ledger

    @property
    def unsubmitted(self) -> int:
        """Selected jobs that need an attempt."""
        return len(self._scheduler.state.backlog.pending) if self._scheduler else 0

    @property
    def finished(self) -> bool:
        return not (self._ledger.live or self.unsubmitted or self._placeholders.live)

    @property
    def review_interval(self) -> float:
        """Seconds between reviews, while nothing surprising happens."""
        return self._scheduling.steering.pacing.interval

    def step(self, happened: Iterable[events.Event], now: float) -> list[Action]:
        polled = False
        for event in happened:
            polled |= isinstance(event, events.Polled)
            if not isinstance(event, AttemptEvent):
                # A poll's news is followed up as a whole, since a job may have moved on within it.
                self._follow_up(now, always=isinstance(event, events.Polled | events.JobsSelected))
            self._handle(event, now)
        self._follow_up(now, always=False)
        if polled:
            self._ask_for_removals(now)
        if self._ledger.has_changes:
            self._outbox.add(actions.Save(*self._ledger.take_changes()))
        return self._outbox.take()

    def _handle(self, event: events.Event, now: float) -> None:
        ledger = self._ledger
        match event:
            case AttemptEvent(AttemptKey(_, 0)):
                self._placeholders.apply(event)
            case AttemptEvent():
                self._record(event)
            case events.ResultRead(key, values, reading, stage):
                success = self._success.get(stage)
                ledger.judge(key, success.unmet(values, reading) if success else None)
            case events.JobsSupplied(fingerprints):
                ledger.supply(fingerprints)
                if self._scheduler:
                    self._scheduler.admit(fingerprints)
            case events.JobsAdded(sweep):
                self._grow(sweep)
            case events.NodesOpened(nodes):
                dag_retries.open_nodes(ledger, nodes, now)
            case events.Polled():
                pass
            case events.SlotsListed():
                self._scheduling.steer(event, now)
            case events.RoomReported(site, entries):
                self._scheduling.submit(site, entries, now)
            case events.RequestFailed(reason, request):
                self._outbox.notify(f"{reason} psesweep keeps trying.")
                self._retry_later(request)
            case events.SweepLoaded():
                self._load(event)
            case events.JobsSelected():
                self._scheduling.select(event)
            case events.CancelRequested(jobs, cause):
                ledger.cancel(jobs, cause)
                if self._scheduler:
                    self._scheduler.state.deselect(jobs)
            case events.FollowingEnded():
                self._scheduling.save_what_is_learned(self.finished, now)
            case events.StudyRelocated(copied):
                (ownership.leave_to_original if copied else ownership.excuse_for_move)(ledger)
            case events.DagRequested(slots, first_batch):
                self._scheduling.plan_dag(slots, first_batch, now)
            case events.NodeEnded():
                dag_retries.follow_up(ledger, event, self._outbox, now)
            case events.DagmanEnded():
                ownership.give_up_unsubmitted(ledger)
            case _:
                assert_never(event)

    @property
    def _scheduling(self) -> "Scheduler":
        assert self._scheduler, "no sweep has been loaded"
        return self._scheduler

    def _load(self, sweep: events.SweepLoaded) -> None:
        """The scheduler starts afresh from the ledger, exactly as that of a new process would."""
        from psesweep.control.scheduler import Scheduler  # readers are spared the planners' import
        from psesweep.control.state.sweep_state import SweepState

        fingerprints = zip(sweep.jobs.ids, sweep.fingerprints, strict=False)
        self._ledger.redefine(fingerprints, sweep.policy.retries)
        self._success, self._staged = _judges(sweep.success), bool(sweep.jobs.links)
        batch = self._scheduler.dispatcher.batch_number if self._scheduler else self._first_batch
        self._placeholders = Placeholders()  # the old ones went with their backend
        state = SweepState(sweep, self._ledger, self._outbox, self._placeholders)
        self._scheduler = Scheduler(state, batch)

    def _grow(self, sweep: events.SweepLoaded) -> None:
        before = self._scheduling
        known = before.state.jobs.row_of
        fingerprints = zip(sweep.jobs.ids, sweep.fingerprints, strict=False)
        self._ledger.define(each for each in fingerprints if each[0] not in known)
        self._scheduler = before.grown(sweep)

    def _record(self, event: AttemptEvent) -> None:
        attempt = self._ledger.apply(event)
        if attempt is None:
            return
        self._changed.append(attempt.key)
        if self._scheduler:
            self._scheduler.note_prediction(attempt, event)
        if attempt.state is State.QUEUED:  # it may have entered the queue after its removal
            self._remove_again.pop(attempt.key, None)

    def _follow_up(self, now: float, always: bool) -> None:
        if not (self._changed or always):
            return
        keys, self._changed = list(dict.fromkeys(self._changed)), []
        if done := [a for a in map(self._ledger.get, keys) if a.state is State.DONE]:
            self._outbox.add(actions.ReadResults(done))
            # Until its result has been read, no job may pass for done or supply another.
            if self._success or self._staged:
                self._ledger.await_verdicts(attempt.key for attempt in done)
        if self._scheduler:
            self._scheduler.follow_up(keys, now)

    def _ask_for_removals(self, now: float) -> None:
        queued = chain(self._ledger.live.values(), self._placeholders.live.values())
        stopping = {attempt.key: attempt for attempt in queued if attempt.stopping}
        again = {key: time for key, time in self._remove_again.items() if key in stopping}
        due = [attempt for key, attempt in stopping.items() if key not in again or now > again[key]]
        self._remove_again = again | {a.key: now + _REMOVE_AGAIN_SECONDS for a in due}
        if due:
            self._outbox.add(actions.Remove(due))

    def _retry_later(self, request: actions.Request | None) -> None:
        """A failed submission needs nothing: later polls report each attempt as queued or lost."""
        match request:
            case actions.Remove(attempts):
                for attempt in attempts:
                    self._remove_again.pop(attempt.key, None)
            case actions.Redirect(attempts):
                self._scheduling.state.to_redirect.update(attempt.key for attempt in attempts)
            case actions.QueryRoom():
                self._scheduling.query_next_site()


def _judges(success: Source | Mapping[str, Source] | None) -> dict[str, Success]:
    conditions = {MAIN: success} if isinstance(success, Source) else success or {}
    return {stage: Success(condition) for stage, condition in conditions.items()}
