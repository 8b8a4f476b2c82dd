"""A study at one moment. It stays quick on a large one by not expanding the sweep."""

from collections import Counter
from dataclasses import replace

from psesweep.model.attempts import JobStatus
from psesweep.model.estimates import Progress
from psesweep.model.status import Status
from psesweep.store.database import Store
from psesweep.store.lock import writer
from psesweep.study.explain import collect_failure
from psesweep.workspace import queue
from psesweep.workspace.summary import (
    StoredCounts,
    summarise,
    unfinished,
    with_best,
    with_stage_counts,
    with_stages,
)
from psesweep.workspace.workspace import Workspace

_CHEAP_TO_PLAN = 5000


def status(workspace: Workspace, *, forecast: bool = True) -> Status:
    """Without `forecast`, the ETA is only ever the stored one."""
    follower = writer(workspace.folder)
    with Store.reading(workspace.folder) as store:
        stored, progress = StoredCounts.of(store, workspace), store.get(Progress)
        unchanged, failure = workspace.as_submitted(store), collect_failure(workspace, store)
        controller = queue.controller_of(store, only_under_way=True)
    ledger = controller.ledger
    under_way = list(ledger.live)
    workspace.catch_up(controller)
    # Only a follower keeps the stored statuses in step with `success`.
    ended_unseen = workspace.sweep.stages and len(ledger.live) < len(under_way)
    stored_hold = unchanged and (follower or not (workspace.sweep.conditions or ended_unseen))
    if stored_hold:
        counts = Counter(stored.counts) + ledger.counts(set(ledger.tried) - stored.retired)
    else:
        counts = workspace.ledger.counts(workspace.jobs.ids)
        stored = stored.judged_by(workspace.ledger, workspace)
    if forecast and not follower and unfinished(counts):
        can_learn = counts[JobStatus.DONE] and not progress.forecast
        if not unchanged or can_learn or counts.total() <= _CHEAP_TO_PLAN:
            from psesweep.workspace.steering import present_progress  # planning is slow to import

            progress = present_progress(workspace)
    follower = follower or queue.running_dagman(workspace.folder)
    if notice := queue.dagman_removal(workspace.folder):
        workspace.notify(notice)
    recent = list(map(ledger.get, under_way))
    now = summarise(workspace, workspace.known_pools, counts, stored, recent, progress)
    if workspace.sweep.stages and stored_hold:
        with Store.reading(workspace.folder) as store:
            now = with_stages(now, workspace, store, ledger)
    elif stages := workspace.sweep.stages and workspace.jobs.stages:
        ids, status_of = workspace.jobs.ids, workspace.ledger.status
        each = Counter((stage.name, status_of(ids[row])) for stage in stages for row in stage.rows)
        now = with_stage_counts(now, workspace, each)
    if workspace.definition.growth.search:
        from psesweep.workspace.search import points_so_far

        points, states = points_so_far(workspace)
        now = with_best(now, points.best(states), workspace)
    return replace(now, followed_by=follower, collect_failure=failure)
