"""Chooses the running jobs that would hold up the sweep, and would end sooner if started again."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from psesweep.control.ledger import Ledger
from psesweep.control.progress import overrun, remaining
from psesweep.control.spending import Purse
from psesweep.model.arrays import Bools, Floats, Ints
from psesweep.model.attempts import Attempt, AttemptKey
from psesweep.model.estimates import Running

_LATE = 1.05
_HUNG_SIGMAS, _HUNG_OVERRUN = 4.0, np.log(3)
_MOST_RESCUES = 200
_MOST_DUPLICATES = 3
_STAKES = 0.5
_LUCK = 0.25


class _Nerve(NamedTuple):
    quantile: float
    """Of the straggler's remaining time."""
    gain: float
    """Remaining time ÷ time to redo, at the least."""


_MOVE, _DUPLICATE = _Nerve(0.5, 1.3), _Nerve(0.6, 1.2)


@dataclass(frozen=True, eq=False)
class Restart:
    index: int
    """Among the running attempts."""
    pools: Bools
    end: float


@dataclass(frozen=True, eq=False)
class Stragglers:
    running: Running
    width: Ints
    open_to: Bools
    """(attempts, pools) where each may start again; nowhere if it may not be rescued."""
    racing: Bools
    duplicate: bool
    purse: Purse

    def choose(self, ready: tuple[Floats, ...], horizon: float, latency: float) -> list[Restart]:
        """Work down from the latest, while that still brings the end of the sweep forward.

        `ready` is when each core comes free, and `horizon` when the waiting jobs will be done.
        """
        nerve = _DUPLICATE if self.duplicate else _MOVE
        left = np.where(self.racing, 0, remaining(self.running, nerve.quantile))
        redo = self._redo(left)
        free = [times.copy() for times in ready]
        restarts = []
        for index in np.argsort(-left)[:_MOST_RESCUES].tolist():
            if left[index] <= _LATE * horizon:
                break
            width = self.width[index]
            starts = np.array([f[width - 1] if len(f) >= width else np.inf for f in free])
            ends = np.maximum(starts, latency) + redo[index]
            saved = np.maximum(left[index] - (ends if self.duplicate else 0), 0)
            bill = width * redo[index], self.running.pool[index], width * saved
            ends[~(self.open_to[index] & self.purse.affords(*bill))] = np.inf
            best = int(ends.argmin())
            if nerve.gain * ends[best] > left[index]:
                # One that cannot be helped may still end early, so it only lowers the stakes.
                horizon = max(horizon, _STAKES * left[index])
                continue
            # The first slot to come free takes it, so every pool allowed must be good enough.
            enough = min(max(_LATE * ends[best], horizon / _LATE), left[index] / nerve.gain)
            restarts.append(Restart(index, ends <= max(enough, ends[best]), float(ends[best])))
            self.purse.pay(*bill, restarts[-1].pools)
            free[best][:width] = ends[best]
            free[best].sort()
            horizon = max(horizon, _STAKES * ends[best])
        return restarts

    def _redo(self, left: Floats) -> Floats:
        """(attempts, pools) seconds to start again.

        A job that is late may simply be long, and then it is as long anywhere. A move assumes so,
        as it throws work away, unless the job is so late that it seems to hang.
        """
        running = self.running
        late = overrun(running)
        hung = (late > _HUNG_SIGMAS * running.sigma) & (late > _HUNG_OVERRUN)
        if_long = np.maximum((running.elapsed + left) / running.believed, 1)
        if_unlucky = running.expected / running.believed
        scale = np.where(hung, if_unlucky, np.sqrt(if_long) if self.duplicate else if_long)
        seconds = running.afresh.seconds * scale[:, None]
        if not self.duplicate:
            seconds *= np.exp(running.afresh.sigma / 2)
        return np.asarray(seconds)


def beaten(running: Running) -> list[AttemptKey]:
    """Attempts that even with luck would end after an unlucky duplicate, and so waste a slot."""
    lucky, unlucky = remaining(running, _LUCK), remaining(running, 1 - _LUCK)
    each = np.arange(len(running.row))
    unlucky *= np.maximum(running.afresh.seconds[each, running.pool] / running.believed, 1)
    unlucky[[bool(attempt.stopping) for attempt in running.attempts]] = np.inf
    rows, job = np.unique(running.row, return_inverse=True)
    soonest = np.full(len(rows), np.inf)
    np.minimum.at(soonest, job, unlucky)
    return [attempt.key for attempt in compress(running.attempts, lucky > soonest[job])]


def racing(ledger: Ledger, attempt: Attempt) -> bool:
    """Whether it is being replaced already, or has a duplicate."""
    return bool(attempt.stopping) or sum(a.live for a in ledger.attempts(attempt.key.job)) > 1


def may_restart(ledger: Ledger, attempt: Attempt, duplicate: bool) -> bool:
    """A job moves only once, so a wrong estimate cannot chase it from pool to pool."""
    rescues = sum(earlier.rescue for earlier in ledger.current(attempt.key.job))
    return not attempt.bundled and rescues < (_MOST_DUPLICATES if duplicate else 1)
