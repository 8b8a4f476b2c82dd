"""What the core can be told. A backend's news of one attempt is in `model/events.py`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from psesweep.control.actions import Request
from psesweep.control.tuning import DEFAULT_TUNING, Tuning
from psesweep.model.attempts import AttemptKey
from psesweep.model.dags import Node
from psesweep.model.estimates import Priors
from psesweep.model.events import AttemptEvent
from psesweep.model.jobs import Jobs
from psesweep.model.record import Reading
from psesweep.model.sweep import MAIN, Policy, Pool, Source


@dataclass(frozen=True, eq=False)
class SweepLoaded:
    """These are now the jobs, at the start or in mid-run. None runs until it is selected.

    Until the first such event, the core only keeps the record.
    """

    jobs: Jobs
    pools: Sequence[Pool]
    policy: Policy
    name: str = "sweep"
    fingerprints: Sequence[str] = ()
    """One a job. A job's attempts with any other are stale."""
    success: Source | Mapping[str, Source] | None = None
    """The main stage's, or each stage's."""
    priors: Priors = Priors()  # noqa: RUF009
    halt_early: bool = False
    seed: int = 0
    tuning: Tuning = DEFAULT_TUNING


@dataclass(frozen=True)
class JobsSelected:
    """The user has asked for these jobs, with the options of `submit`."""

    rows: Sequence[int]
    limit: int | None = None
    rerun: bool = False
    retry_failed: bool = False
    keep_stale: bool = False
    inherited: Collection[int] = ()
    """Jobs to see through although they were not asked for: they change hands with DAGMan."""
    requeue: bool = False
    """What is fixed in the waiting jobs' ads has changed, so all must be submitted again."""
    stop_stale: bool = False
    """Otherwise a running attempt that an edit has outdated may finish."""
    dependents: bool = True
    """Also the jobs of later stages that these lead to. Their sources always come with them."""


@dataclass(frozen=True)
class JobsSupplied:
    """By job, its fingerprint with what earlier stages now give it, or `AWAITED` or `BLOCKED`."""

    fingerprints: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class JobsAdded:
    """The same sweep has more jobs, which are to run. All that is known of the others stands."""

    sweep: SweepLoaded


@dataclass(frozen=True)
class ResultRead:
    """The answer to `ReadResults`, for one attempt."""

    key: AttemptKey
    values: Mapping[str, str]
    """The job's parameters, id, replicate and seed."""
    reading: Reading
    stage: str = MAIN


@dataclass(frozen=True)
class Polled:
    """The backend has told all its news, so removals that are still due may be asked for."""


@dataclass(frozen=True)
class SlotsListed:
    """The cores that each pool lists. This is the moment to review, redirect and submit."""

    slots: Mapping[str, int]
    unclaimed: Mapping[str, int] = field(default_factory=dict)
    """The cores that no user holds, if they have just been counted."""


@dataclass(frozen=True)
class RoomReported:
    """The answer to `QueryRoom`."""

    site: str
    entries: int


@dataclass(frozen=True)
class RequestFailed:
    """A schedd did not answer, so it is unknown whether the request took effect."""

    reason: str
    request: Request | None = None
    """None for the backend's own queries."""


@dataclass(frozen=True)
class CancelRequested:
    """These jobs, or all, are to leave the queue and not to be submitted again."""

    jobs: Collection[str] | None = None
    cause: str = "cancelled with 'psesweep cancel'"


@dataclass(frozen=True)
class FollowingEnded:
    """The controller is about to stop, so what it has learned should be saved."""


@dataclass(frozen=True)
class StudyRelocated:
    """The study's folder is not where its live attempts were submitted from."""

    copied: bool


@dataclass(frozen=True)
class DagRequested:
    """The selected jobs are to be planned once and left to DAGMan. None waits in the queue."""

    slots: Mapping[str, int]
    first_batch: int


@dataclass(frozen=True)
class NodeEnded:
    """DAGMan asks whether a node's job runs again."""

    node: Node
    machines: Collection[str]
    """Those known to have run jobs."""
    refused: bool = False
    """The schedd did not take the job."""


@dataclass(frozen=True)
class NodesOpened:
    """DAGMan is about to reach these nodes, whose jobs have waited for an earlier stage."""

    nodes: Sequence[Node]


@dataclass(frozen=True)
class DagmanEnded:
    """And its event logs have been read, so what it has not submitted never will be."""


Event = (
    AttemptEvent
    | SweepLoaded
    | JobsSelected
    | JobsSupplied
    | JobsAdded
    | NodesOpened
    | ResultRead
    | Polled
    | SlotsListed
    | RoomReported
    | RequestFailed
    | CancelRequested
    | FollowingEnded
    | StudyRelocated
    | DagRequested
    | NodeEnded
    | DagmanEnded
)
