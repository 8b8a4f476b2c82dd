"""Warns when an edit takes finished results out of the table."""

from psesweep.control.controller import Controller
from psesweep.store.database import Store
from psesweep.store.metadata import SubmittedSweep
from psesweep.sweep import near_misses
from psesweep.workspace.workspace import Workspace


def warn_of_retired_results(workspace: Workspace) -> None:
    """Until a `submit` has taken the edit in: from then on the shorter table is the study's."""
    with Store.reading(workspace.folder) as store:
        if (
            not workspace.definition.has_sources
            or store.get(SubmittedSweep).digest == workspace.sweep.digest
        ):
            return
        submitted = store.submitted_jobs()
    if not submitted:
        return
    main = workspace.of_stage().jobs
    left = set(submitted) - main.row_of.keys()
    if not left:
        return
    with Store.reading(workspace.folder) as store:
        controller, jobs = Controller(store.attempts_of(left)), store.jobs(left)
    workspace.catch_up(controller)
    ledger = controller.ledger
    if done := [(job.parameters, job.replicate) for job in jobs if ledger.accepted(job.id)]:
        has_new_jobs = len(main) > len(submitted) - len(left)
        hints = near_misses(main, done) if has_new_jobs else []
        workspace.notify(" ".join([_warning(len(done)), *hints]))


def _warning(count: int) -> str:
    if count == 1:
        lead = "1 finished result has left the table, as its job is no longer in the sweep"
    else:
        lead = f"{count:,} finished results have left the table, as their jobs are no longer in "
        lead += "the sweep"
    return f"Warning: {lead}. Nothing is deleted: see 'psesweep results --all', or undo the edit."
