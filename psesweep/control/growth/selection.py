"""Which jobs a `submit` takes on, and what that changes about their earlier attempts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from psesweep.control.actions import Notify
from psesweep.control.events import JobsSelected
from psesweep.control.growth import edits
from psesweep.control.state.ledger import Ledger
from psesweep.control.state.sweep_state import SweepState
from psesweep.model.attempts import JobStatus
from psesweep.model.stages import mask_of, with_dependents, with_sources
from psesweep.model.sweep import MAIN
from psesweep.model.wording import counted


def select(state: SweepState, asked: JobsSelected) -> list[int]:
    """Reopen or accept jobs as asked. Returns the rows to submit or to see through."""
    ledger, ids, rows = state.ledger, state.jobs.ids, asked.rows
    if state.jobs.links and asked.limit is not None:  # the limit counts the main stage's jobs
        rows = [row for row in rows if state.jobs.stage_name(row) == MAIN] or rows
        asked = replace(asked, rows=rows)
    tried = [ids[row] for row in rows if ledger.attempts(ids[row])]
    if asked.keep_stale:
        edits.keep_stale(ledger, tried)
        state.keeping_stale = {job for job in tried if not ledger.terms_of(job).ready}
    notices = [f"{state.sweep.name}: {ledger.tally(ids[row] for row in rows)}"]
    if asked.rerun or asked.retry_failed:
        notices.append(f"Running {counted(_reopen(state, asked), 'job')} again.")
    if removed := {job for job in tried if _was_removed(ledger, job)}:
        notices.append(
            f"Leaving out {counted(len(removed), 'job')} that someone removed from the queue. "
            "--retry-failed runs such jobs again."
        )
    selected = [row for row in rows if ledger.status(ids[row]).to_submit]
    selected = [row for row in selected if ids[row] not in removed]
    if asked.limit is not None:
        selected = _by_priority(state, selected)[: asked.limit]
    under_way = {key.job for key in ledger.live}
    selected += [row for row in rows if ids[row] in under_way]
    if state.jobs.links:
        wanted = selected if asked.limit is not None else [r for r in rows if ids[r] not in removed]
        selected = _with_related(state, wanted, asked)
    inherited = {r for r in asked.inherited if ledger.status(ids[r]) is not JobStatus.CANCELLED}
    selected += sorted(inherited.difference(selected))
    if asked.stop_stale and (stopped := edits.stop_stale(state, selected)):
        notices.append(f"Stopping {counted(stopped, 'running job')} that the edit outdates.")
    if left_out := edits.withdraw_outdated(state, asked.requeue).difference(selected):
        notices.append(
            f"Withdrawing {counted(len(left_out), 'waiting job')} that the edit outdates and the "
            "selection leaves out. A submit of all jobs runs such jobs again."
        )
    state.select(selected)
    state.outbox.add(*map(Notify, notices))
    return selected


def _with_related(state: SweepState, rows: Sequence[int], asked: JobsSelected) -> list[int]:
    """Done jobs are among them, since what they are given may yet change."""
    jobs, ledger = state.jobs, state.ledger
    chosen = mask_of(rows, len(jobs))
    related = with_sources(jobs.links, chosen)
    if asked.dependents and not chosen.all():
        finished = np.array([ledger.status(job).finished for job in jobs.ids])
        related |= with_dependents(jobs.links, chosen, finished)
    sources = np.flatnonzero(with_sources(jobs.links, chosen) & ~chosen).tolist()
    if asked.retry_failed and sources:  # a blocked job gains nothing by a retry of its own
        _reopen(state, JobsSelected(sources, retry_failed=True))
    return [r for r in np.flatnonzero(related).tolist() if not _was_removed(ledger, jobs.ids[r])]


def _reopen(state: SweepState, asked: JobsSelected) -> int:
    ledger, ids = state.ledger, state.jobs.ids
    statuses = (JobStatus.FAILED, JobStatus.DONE) if asked.rerun else (JobStatus.FAILED,)
    jobs = (ids[row] for row in _by_priority(state, asked.rows))
    again = [j for j in jobs if ledger.status(j) in statuses or _was_removed(ledger, j)]
    for job in again[: asked.limit]:
        ledger.count_from(job, ledger.next_key(job).number)
        for attempt in [a for a in ledger.attempts(job) if a.saved and asked.rerun]:
            ledger.put(replace(attempt, saved=0.0))  # whereas --retry-failed resumes
    return len(again[: asked.limit])


def _by_priority(state: SweepState, rows: Sequence[int]) -> list[int]:
    priority = state.jobs.priority.tolist()
    return sorted(rows, key=lambda row: -priority[row])


def _was_removed(ledger: Ledger, job: str) -> bool:
    """Someone took it out of the queue on purpose, so only the user's word puts it back."""
    cancelled = ledger.status(job) is JobStatus.CANCELLED
    return cancelled and ledger.current(job)[-1].removed_by_others
