"""Removes a study's jobs from the queue, through the running `submit` if there is one."""

import time
from collections.abc import Collection
from contextlib import closing, suppress

from psesweep.control.ledger import Ledger
from psesweep.errors import PoolError
from psesweep.model.attempts import State
from psesweep.store.database import DATABASE, Store
from psesweep.store.lock import StudyInUseError, request_cancel, writer, writer_lock
from psesweep.study import sites
from psesweep.study.detach import stop_controller
from psesweep.study.following import CANCELLED
from psesweep.study.journal import StudyJournal
from psesweep.study.selection import rows_where
from psesweep.study.workspace import Workspace

_PATIENCE_SECONDS = 120


def cancel(workspace: Workspace, where: str | None = None) -> int:
    """How many jobs it took out of the queue."""
    ids = None if where is None else [workspace.jobs.ids[r] for r in rows_where(workspace, where)]
    if not (workspace.folder / DATABASE).exists():
        return 0
    began = time.time()
    while not (_ask_follower(workspace, ids) or _cancel_directly(workspace, ids)):
        pass  # the lock changed hands meanwhile
    if where is None:
        stop_controller(workspace)
    with Store.reading(workspace.folder) as store:
        return store.count_cancelled(since=began - 1)


def _ask_follower(workspace: Workspace, ids: list[str] | None) -> bool:
    """False if there is none, or it ends without an answer."""
    if not writer(workspace.folder):
        return False
    request = request_cancel(workspace.folder, ids)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while request.exists() and (follower := writer(workspace.folder)):
        if time.monotonic() > deadline:
            raise PoolError(f"{follower} has been asked, but has not yet removed the jobs.")
        time.sleep(0.1)
    answered = not request.exists()
    request.unlink(missing_ok=True)
    while ids is None and writer(workspace.folder) and time.monotonic() < deadline:
        time.sleep(0.1)  # so that a `submit` straight after this finds the study free
    return answered


def _cancel_directly(workspace: Workspace, ids: list[str] | None) -> bool:
    with (
        suppress(StudyInUseError),
        writer_lock(workspace.folder, "'psesweep cancel'"),
        Store.writing(workspace.folder) as store,
    ):
        _remove(workspace, store, None if ids is None else set(ids))
        return True
    return False


def _remove(workspace: Workspace, store: Store, jobs: Collection[str] | None) -> None:
    attempts, terms = store.attempts(only_under_way=True), store.terms(only_under_way=True)
    ledger = Ledger(attempts, terms, workspace.sweep.policy.retries)
    doomed = [a for a in ledger.live.values() if jobs is None or a.key.job in jobs]
    if not doomed:
        return
    ledger.stop(doomed, State.CANCELLED, CANCELLED)
    journal = StudyJournal(workspace, store, ledger, None)
    journal.commit(ledger.take_changes())
    stopping = [attempt for attempt in ledger.live.values() if attempt.stopping]
    with closing(sites.backend_of(store, workspace.folder, workspace.known_pools)) as backend:
        backend.adopt(stopping)
        backend.remove(stopping)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while any(attempt.key in ledger.live for attempt in stopping):
            if time.monotonic() > deadline:
                raise PoolError("The schedd has been asked, but has not yet removed the jobs.")
            backend.wait(0.1)
            for event in backend.poll():
                ledger.apply(event)
            journal.commit(ledger.take_changes())
