"""What the control loop needs from a place where jobs run."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from psesweep.model.attempts import Attempt
from psesweep.model.batches import Batch
from psesweep.model.events import Event


class Backend(Protocol):
    """Requests may raise `PoolError`, after which it is unknown whether they took effect."""

    def now(self) -> float: ...

    def wait(self, seconds: float) -> None:
        """Let time pass: at most `seconds`, and less if there may be news."""

    def slots(self) -> Mapping[str, int]:
        """The cores that each pool lists. This user may get far fewer."""

    def adopt(self, attempts: Sequence[Attempt]) -> None:
        """Follow live attempts that an earlier process meant to submit, and may have."""

    def room(self, site: str) -> int:
        """How many queue entries the site would take in one submission now."""

    def submit(self, batch: Batch) -> None:
        """Queue a batch. If this fails, later polls report each attempt as queued or lost."""

    def poll(self) -> list[Event]:
        """What has happened since the last poll, in order for each attempt."""

    def redirect(self, attempts: Sequence[Attempt]) -> None:
        """Give waiting attempts the placement that they now carry."""

    def remove(self, attempts: Sequence[Attempt]) -> None:
        """Take attempts out of the queue. Each ends with `Removed`, unless it exits first.

        One that is `withdrawn` stays if it has started since the last poll.
        """

    def close(self) -> None:
        """Stop following. The jobs carry on."""


class LiveBackend(Backend, Protocol):
    """One that runs real processes, and so has things to explain to the user."""

    def troubles(self) -> list[str]:
        """Why parts of it are not answering."""

    def why_waiting(self, attempt: Attempt) -> str: ...
