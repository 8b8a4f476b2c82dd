"""The ways in which a ledger changes. import-linter keeps them inside `control`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from psesweep.control.state.ledger import Ledger
from psesweep.control.state.transitions import advance
from psesweep.model.attempts import Attempt, AttemptKey, JobStatus, State, Terms, Unmet
from psesweep.model.events import AttemptEvent


class MutableLedger(Ledger):
    """Remembers what has changed, so that it can be stored before anything is done about it."""

    def __init__(
        self, attempts: Iterable[Attempt], terms: Mapping[str, Terms] | None, retries: int
    ) -> None:
        super().__init__(attempts, terms, retries)
        self._changed: dict[AttemptKey, Attempt] = {}
        self._judged: set[str] = set()
        self._supplied: dict[str, str] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._changed or self._judged or self._supplied)

    def take_changes(self) -> tuple[list[Attempt], dict[str, JobStatus], dict[str, str]]:
        supplied, self._supplied = self._supplied, {}
        jobs = [*(key.job for key in self._changed), *self._judged, *supplied]
        return self.take_attempts(), {job: self.status(job) for job in jobs}, supplied

    def take_attempts(self) -> list[Attempt]:
        changed, self._changed, self._judged = self._changed, {}, set()
        return list(changed.values())

    def put(self, attempt: Attempt) -> None:
        """Add a job's next attempt, or replace one."""
        self._enter(attempt)
        self._changed[attempt.key] = attempt

    def apply(self, event: AttemptEvent) -> Attempt | None:
        """The attempt as the event leaves it, or None if the event is no news."""
        before = self._live.get(event.key)
        if before is None:
            return None
        after = advance(before, event)
        if after.state is State.DONE and self.succeeded(event.key.job):
            after = replace(after, state=State.DISCARDED, cause="its duplicate finished first")
        if after == before:
            return None
        self.put(after)
        return after

    def redefine(self, fingerprints: Iterable[tuple[str, str]], retries: int) -> None:
        """For another version of the sweep, whose `success` has yet to judge any result."""
        self.define(fingerprints)
        self._retries, self._unmet, self._unjudged = retries, {}, set()

    def define(self, fingerprints: Iterable[tuple[str, str]]) -> None:
        for job, fingerprint in fingerprints:
            self._terms[job] = Terms(fingerprint, self.terms_of(job).since)

    def supply(self, fingerprints: Mapping[str, str]) -> None:
        """As `define`, for what earlier stages have settled. It is stored at once."""
        self.define(fingerprints.items())
        self._supplied |= fingerprints

    def count_from(self, job: str, number: int) -> None:
        """Let no earlier attempt of the job count, while keeping them and their outputs."""
        self._terms[job] = self.terms_of(job)._replace(since=number)

    def await_verdicts(self, keys: Iterable[AttemptKey]) -> None:
        self._unjudged.update(keys)

    def judge(self, key: AttemptKey, unmet: Unmet | None) -> None:
        if key in self._unjudged or unmet != self._unmet.get(key):
            self._judged.add(key.job)
        self._unjudged.discard(key)
        self._unmet.pop(key, None)
        if unmet:
            self._unmet[key] = unmet

    def cancel(self, jobs: Collection[str] | None, cause: str) -> None:
        doomed = [a for a in self._live.values() if jobs is None or a.key.job in jobs]
        self.stop(doomed, State.CANCELLED, cause)

    def stop(self, attempts: Sequence[Attempt], outcome: State, cause: str) -> None:
        """Note the intent to remove live attempts. They stay live until the queue agrees."""
        self._mark(attempts, outcome, cause, withdrawn=False)
        self._mark(self._bundled_with(attempts), State.DISCARDED, "its bundle was removed", False)

    def withdraw(self, attempts: Sequence[Attempt], cause: str) -> None:
        """As `stop`, for attempts that seem to be waiting. News of a start may be on its way."""
        self._mark([*attempts, *self._bundled_with(attempts)], State.DISCARDED, cause, True)

    def _mark(
        self, attempts: Sequence[Attempt], outcome: State, cause: str, withdrawn: bool
    ) -> None:
        for attempt in attempts:
            if not attempt.stopping or attempt.withdrawn:
                self.put(replace(attempt, stopping=outcome, cause=cause, withdrawn=withdrawn))

    def _bundled_with(self, attempts: Sequence[Attempt]) -> list[Attempt]:
        bundles = {attempt.unit for attempt in attempts if attempt.bundled}
        return [a for a in self._live.values() if a.unit in bundles] if bundles else []
