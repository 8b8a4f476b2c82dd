"""Gathers all that is known about a study."""

import time
from collections.abc import Mapping

from psesweep.model.attempts import Attempt, AttemptKey
from psesweep.model.batches import attempt_folder
from psesweep.model.record import JobRecord, StudyRecord
from psesweep.model.table import Cell
from psesweep.store.database import Store, StoredJob
from psesweep.study.workspace import Workspace
from psesweep.sweep import UnreadableResult

Results = Mapping[AttemptKey, Mapping[str, Cell]]


def read_record(workspace: Workspace, *, include_retired: bool = False) -> StudyRecord:
    jobs, ledger = workspace.jobs, workspace.ledger
    with Store.reading(workspace.folder) as store:
        results = store.results(workspace.definition.results.digest)
        retired = store.jobs(ledger.terms.keys() - jobs.row_of.keys()) if include_retired else []
        trails, hashes, versions = store.trails(), store.note("inputs"), store.note("versions")
    records = [
        _job_record(workspace, StoredJob.of(jobs, row), results, int(jobs.cpus[row]))
        for row in range(len(jobs))
    ]
    records += [_job_record(workspace, job, results, None) for job in retired]
    return StudyRecord(
        sweep=workspace.sweep,
        folder=workspace.folder,
        mock=workspace.mock,
        jobs=records,
        derived=jobs.derived,
        pools=workspace.known_pools,
        trails=trails,
        input_hashes=hashes or {},
        versions=versions or {},
        time=time.time(),
    )


def _job_record(
    workspace: Workspace, job: StoredJob, results: Results, cpus: int | None
) -> JobRecord:
    """A retired job has no `cpus`."""
    ledger = workspace.ledger
    accepted = ledger.accepted(job.id)
    result, error = _result(workspace, job, accepted, results) if accepted else ({}, None)
    return JobRecord(
        id=job.id,
        status=ledger.status(job.id),
        parameters=job.parameters,
        replicate=job.replicate,
        seed=job.seed,
        cpus=cpus or 1,
        attempts=ledger.attempts(job.id),
        accepted=accepted,
        result=result,
        result_error=error,
        retired=cpus is None,
    )


def _result(
    workspace: Workspace, job: StoredJob, accepted: Attempt, stored: Results
) -> tuple[Mapping[str, Cell], str | None]:
    if accepted.key in stored:
        return stored[accepted.key], None
    values = {"id": job.id, "replicate": str(job.replicate), "seed": str(job.seed)}
    if not (folder := attempt_folder(workspace.folder, accepted)).exists():
        return {}, "its folder is gone; 'psesweep submit --rerun' makes it again"
    try:
        return workspace.definition.results.read(folder, values | dict(job.parameters)), None
    except UnreadableResult as error:
        return {}, str(error)
