"""What a gate's script does: it supplies a stage's jobs, from the stored sweep alone."""

from pathlib import Path

from psesweep.control.controller import Controller
from psesweep.control.events import JobsSupplied, NodesOpened
from psesweep.errors import StudyError
from psesweep.model.dags import Verdict
from psesweep.model.wording import Notify
from psesweep.runner.dagman.ownership import owning_dag
from psesweep.runner.recording import record
from psesweep.store.database import Store
from psesweep.store.nodes import read_gate
from psesweep.workspace.opening import open_folder
from psesweep.workspace.supply import Supplier


def open_gate(folder: Path, number: int, notify: Notify) -> Verdict:
    """`folder` is the DAG's. After a crash it may run again, to the same effect."""
    try:
        return _open(folder, number, notify)
    except StudyError as error:  # until the user has made room, or rebuilt the database
        notify(f"A later stage has to wait. {error}")
        return Verdict.LATER


def _open(folder: Path, number: int, notify: Notify) -> Verdict:
    study, nodes = folder.parents[1], read_gate(folder, number)
    workspace = open_folder(study, notify)
    own = {workspace.jobs.row_of.get(n.first.key.job): n.first.fingerprint for n in nodes}
    supplier, supplied = Supplier(workspace, workspace.ledger, own.get), list[JobsSupplied]()
    supplier.settle(supplied.extend)
    for trouble in set(supplier.troubles.values()):
        notify(trouble)
    jobs = [node.first.key.job for node in nodes]
    with Store.writing(study) as store, store.transaction():
        if not owning_dag(store, folder):
            return Verdict.FAILED
        terms = {job: store.terms_of(job) for job in jobs}
        controller = Controller(store.attempts_of(jobs), terms, workspace.sweep.policy.retries)
        record(store, study, controller, [*supplied, NodesOpened(nodes)])
    firsts = {node.first.key for node in nodes}
    supplier.deliver(a for a in controller.ledger.live.values() if a.key in firsts)
    return Verdict.DONE
