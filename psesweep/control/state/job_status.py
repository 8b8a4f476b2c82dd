"""A job's status, which follows from its attempts and is never a fact of its own."""

from collections.abc import Sequence

from psesweep.control.failures.causes import LASTING
from psesweep.model.attempts import BLOCKED, Attempt, JobStatus, State, Terms

# Mishaps cost no retry, but a job that meets nothing else must still come to an end.
MISHAP_LIMIT = 12

_LIVE_STATUS = {
    State.RUNNING: JobStatus.RUNNING,
    State.HELD: JobStatus.HELD,
    State.QUEUED: JobStatus.QUEUED,
}


def counts_now(attempt: Attempt, terms: Terms) -> bool:
    same_recipe = terms.fingerprint in (attempt.fingerprint, attempt.accepted_for)
    return same_recipe and attempt.key.number >= terms.since


def own_faults(current: Sequence[Attempt]) -> int:
    return sum(a.state is State.FAILED and not a.excused for a in current)


def job_status(attempts: Sequence[Attempt], terms: Terms, retries: int) -> JobStatus:
    """A job between two attempts is new, or stale if it has an outdated result."""
    current = [a for a in attempts if counts_now(a, terms)]
    if any(a.state is State.DONE for a in current):
        return JobStatus.DONE
    states = {a.state for a in attempts}
    for state, status in _LIVE_STATUS.items():
        if state in states:
            return status
    if terms.fingerprint == BLOCKED:
        return JobStatus.BLOCKED
    mishaps = sum(a.excused or a.vanished for a in current)
    futile = any(a.cause in LASTING and not a.excused for a in current)
    if own_faults(current) > retries or mishaps >= MISHAP_LIMIT or futile:
        return JobStatus.FAILED
    if current and current[-1].state is State.CANCELLED:
        return JobStatus.CANCELLED
    return JobStatus.STALE if State.DONE in states else JobStatus.NEW


def accepted_attempt(attempts: Sequence[Attempt], terms: Terms) -> Attempt | None:
    """The attempt whose outputs stand: the one that counts now, or else the latest success."""
    done = [a for a in attempts if a.state is State.DONE]
    return max(done, key=lambda a: (counts_now(a, terms), a.key.number), default=None)
