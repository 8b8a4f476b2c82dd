"""One review of a sweep: estimate, plan and decide where each waiting job may run."""

from collections.abc import Mapping, Sequence

import numpy as np

from psesweep.control.ledger import Ledger
from psesweep.model.arrays import Bools, Floats, Ints
from psesweep.model.directions import Directions
from psesweep.model.estimates import History, Trail
from psesweep.model.jobs import Jobs
from psesweep.model.sweep import Policy, Pool


class Steering:
    def __init__(
        self,
        jobs: Jobs,
        pools: Sequence[Pool],
        policy: Policy,
        *,
        history: History | None = None,
        trails: Sequence[Trail] = (),
        input_bytes: Floats | None = None,
        began: float = 0.0,
        seed: int = 0,
    ) -> None:
        self._jobs = jobs
        self.trails = trails
        """As of the latest review, for the store."""
        self.speeds: Mapping[str, float] = {}
        """Learned, relative to the slowest pool."""
        self.work_done: float | None = None
        """The finished share of the predicted work."""

    def due(self, ledger: Ledger, now: float, urgent: bool) -> bool:
        """`urgent` means that some job cannot be submitted until there has been a review."""
        return urgent

    def review(
        self, ledger: Ledger, waiting: Ints, permitted: Bools, slots: Mapping[str, int], now: float
    ) -> Directions:
        return Directions(
            rows=waiting,
            pool=permitted.argmax(axis=1),
            allowed=permitted,
            fallback=permitted,
            rank=self._jobs.priority[waiting].astype(np.int64),
            seconds=np.full(len(waiting), np.nan),
        )

    def predict(self, row: int, pool: str) -> float | None:
        """Expected seconds as of the latest review; None while nothing is known."""
        return None
