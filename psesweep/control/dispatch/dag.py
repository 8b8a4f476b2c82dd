"""Lays the whole backlog out as the nodes of a DAG, which no controller will follow."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice

from psesweep.control.actions import WriteDag
from psesweep.control.dispatch.backlog import PendingJob
from psesweep.control.dispatch.dispatcher import Dispatcher
from psesweep.control.state.sweep_state import SweepState
from psesweep.model.attempts import Attempt
from psesweep.model.batches import BATCH_LIMIT, BATCHES_IN_GROUP, LEASE_SECONDS, Batch
from psesweep.model.dags import Node
from psesweep.model.directions import Directions


def plan_dag(state: SweepState, directions: Directions, first_batch: int, now: float) -> WriteDag:
    """A job that is running gets a standby node, whose attempt is made only if that run fails."""
    running = {attempt.key.job: attempt for attempt in state.ledger.live.values()}
    starts = dict(zip(directions.rows.tolist(), directions.start, strict=False))
    awaited = {state.jobs.ids[row] for row in state.awaited} - running.keys()
    state.backlog.pending |= {state.jobs.row_of[job] for job in awaited}
    state.backlog.follow(directions)
    batches, nodes = list(_batches(state, running, first_batch, now)), {}
    for attempt in (attempt for batch in batches for attempt in batch.attempts):
        job, row = attempt.key.job, state.jobs.row_of[attempt.key.job]
        lease = _lease(now, state.sweep.tuning.dispatch.dag_lateness * starts.get(row, 0.0))
        caps = state.requests.caps_of(row)
        nodes[job] = Node(attempt, caps, lease, standby=job in running, awaited=job in awaited)
        if job not in running and job not in awaited:
            state.ledger.put(attempt)
    return WriteDag(batches, nodes)


def _batches(
    state: SweepState, running: Mapping[str, Attempt], number: int, now: float
) -> Iterator[Batch]:
    """Each has an event log of its own, which a node's script replays after a failure."""
    standby = list(_standby(state, running))
    for site in dict.fromkeys(state.backlog.site_of.values()):
        while line := (
            list(islice(state.backlog.next_in_line(site), BATCH_LIMIT))
            or [job for job in standby if job.site == site]
        ):
            yield (batch := Dispatcher(state, number).draft_batch([[job] for job in line], now))
            made = {state.jobs.row_of[attempt.key.job] for attempt in batch.attempts}
            standby = [job for job in standby if job.row not in made]
            number += BATCHES_IN_GROUP


def _standby(state: SweepState, running: Mapping[str, Attempt]) -> Iterator[PendingJob]:
    site_of = state.backlog.site_of
    for job, attempt in running.items():
        if (row := state.jobs.row_of.get(job)) is not None and row in state.selected:
            known = tuple(pool for pool in attempt.placement.fallback if pool in site_of)
            site = site_of[next(iter(known or site_of))]
            pools = tuple(pool for pool in known or site_of if site_of[pool] == site)
            yield PendingJob(row, site, pools, pools, attempt.placement.rank)


def _lease(now: float, latest_start: float) -> int:
    """In doubling steps, since jobs with different leases cannot share an autocluster."""
    return int(now + LEASE_SECONDS * 2 ** math.ceil(math.log2(1 + latest_start / LEASE_SECONDS)))
