"""A sweep as DAGMan runs it: one node for each job, whose files lie in its batch's folder."""

from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from psesweep.model.attempts import Attempt
from psesweep.model.sweep import Caps

DAGS = "dagman"
DAG_FILE = "sweep.dag"
NODE_SCRIPT = "node.sh"
NODE_SUBMIT_FILE = "node.sub"
NEXT_SUFFIX = ".next"
"""After a job's id: the submit commands by which its node's next run differs from its first."""
REMOVE_IF_HELD = "(JobStatus == 5 && !member(HoldReasonCode, {1, 15, 16}))"
"""DAGMan would wait for ever for a held job. The user's own holds stay."""


class Node(NamedTuple):
    first: Attempt
    """The attempt for which the job's script is written."""
    caps: Caps
    lease: int
    """The time until which its planned pools bind it."""
    standby: bool = False
    """The job was already running, so `first` is made only if that run fails."""
    awaited: bool = False
    """`first` is made only once earlier stages have supplied the job, and if it is not done."""


class Gate(NamedTuple):
    """A node without a job. Once the sources have ended, its script supplies the targets."""

    sources: Sequence[str]
    targets: Sequence[str]


class Dag(NamedTuple):
    name: str
    """Of its folder."""
    schedd: str
    halt_early: bool
    max_jobs: int

    def folder(self, study: Path) -> Path:
        return study / DAGS / self.name


class Verdict(IntEnum):
    """The exit status by which a node's script answers DAGMan. No crash gives the last three."""

    DONE = 0
    FAILED = 2
    RUN = 100
    LATER = 101
    HALT = 102
