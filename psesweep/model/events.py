"""What a backend reports about an attempt."""

from dataclasses import dataclass

from psesweep.model.attempts import AttemptKey


@dataclass(frozen=True, slots=True)
class Event:
    key: AttemptKey
    time: float


@dataclass(frozen=True, slots=True)
class Queued(Event):
    """It is in the queue and waiting: newly so, or released from a hold."""

    handle: str


@dataclass(frozen=True, slots=True)
class Started(Event):
    pool: str | None
    machine: str | None


@dataclass(frozen=True, slots=True)
class Evicted(Event):
    """It lost its slot, and waits to start again from nothing."""


@dataclass(frozen=True, slots=True)
class Held(Event):
    code: int
    subcode: int
    reason: str


@dataclass(frozen=True, slots=True)
class Exited(Event):
    exit_code: int
    """As a shell gives it: 128 + n after signal n."""
    runtime: float | None
    missing: tuple[str, ...] = ()
    """Declared outputs that it did not write."""


@dataclass(frozen=True, slots=True)
class Removed(Event):
    reason: str = ""


@dataclass(frozen=True, slots=True)
class Lost(Event):
    """It is certainly not in the queue, and it left no result."""
