"""What an edit to the sweep changes about the attempts that its earlier versions left."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from psesweep.control.state.mutable_ledger import MutableLedger
from psesweep.control.state.sweep_state import SweepState
from psesweep.model.attempts import AWAITED, State

_SOURCE_CHANGED = "stopped, as a job that it depends on had changed"


def keep_stale(ledger: MutableLedger, jobs: Iterable[str]) -> None:
    """Accept results, and attempts under way, that only an edit has outdated."""
    for job in (job for job in jobs if ledger.terms_of(job).ready):
        accepted = ledger.accepted(job)
        if accepted and not any(attempt.live for attempt in ledger.attempts(job)):
            # A rerun that failed or was cancelled gives way to the result before it.
            ledger.count_from(job, min(ledger.terms_of(job).since, accepted.key.number))
        terms = ledger.terms_of(job)
        for attempt in [a for a in ledger.attempts(job) if a.live or a is accepted]:
            if not ledger.counts_now(attempt) and attempt.key.number >= terms.since:
                ledger.put(replace(attempt, accepted_for=terms.fingerprint))


def stop_stale(state: SweepState, rows: Iterable[int]) -> int:
    """Make way for these jobs' new versions, and count the running attempts that this stops.

    A bundle is left to finish: it is short, and may hold jobs that are not outdated.
    """
    ledger, jobs = state.ledger, {state.jobs.ids[row] for row in rows}
    stale = [
        a
        for a in ledger.live.values()
        if a.key.job in jobs and not (ledger.counts_now(a) or a.bundled or a.state is State.HELD)
    ]
    ledger.stop(stale, State.DISCARDED, "stopped, as the sweep had changed")
    return sum(attempt.state is State.RUNNING for attempt in stale)


def admit(state: SweepState, jobs: Collection[str]) -> None:
    """Follow up on what earlier stages have settled for these jobs."""
    ledger, row_of = state.ledger, state.jobs.row_of
    rows = {row_of[job] for job in jobs}
    keep_stale(ledger, [job for job in jobs if job in state.keeping_stale])
    state.awaited -= rows
    state.backlog.drop(rows)
    live = (a for job in jobs for a in ledger.attempts(job) if a.live and not a.stopping)
    # One that is still awaited may yet be given the same bytes, so it runs on.
    outdated = [a for a in live if not ledger.counts_now(a)]
    ledger.withdraw([a for a in outdated if a.state is State.QUEUED], _SOURCE_CHANGED)
    settled = (a for a in outdated if ledger.terms_of(a.key.job).fingerprint != AWAITED)
    running = [a for a in settled if a.state is State.RUNNING and not a.bundled]
    ledger.stop(running, State.DISCARDED, _SOURCE_CHANGED)
    state.select(rows & state.selected)
    state.needs_review |= not state.backlog.line_up_again(rows)


def withdraw_outdated(state: SweepState, requeue_all: bool) -> set[int]:
    """Take back what still waits under an earlier version of the sweep. Returns its rows."""
    ledger, requests, limit = state.ledger, state.requests, state.sweep.policy.max_running
    requeue_all |= limit is not None and sum(a.leads_unit for a in ledger.live.values()) > limit
    outdated, retired, learned = [], [], state.sweep.policy.auto_memory
    for attempt in ledger.waiting_units():
        job = attempt.key.job
        if (row := state.jobs.row_of.get(job)) is None:
            retired.append(attempt)
        elif (
            requeue_all
            or not ledger.counts_now(attempt)
            or (attempt.memory != requests.memory(row, ledger.current(job)) and not learned)
            or attempt.max_runtime != requests.max_runtime(row, ledger.current(job))
        ):
            outdated.append(attempt)
    ledger.withdraw(outdated, "withdrawn while waiting, as the sweep had changed")
    ledger.withdraw(retired, "withdrawn, as the job had left the sweep")
    return {state.jobs.row_of[attempt.key.job] for attempt in outdated}
