"""Attempts in any state, without a backend."""

from psesweep.model.attempts import Attempt, AttemptKey, Placement, State


def attempt(row, state=State.QUEUED, number=1, pools=("a", "b"), **fields):
    """Of the job in this row of `make_jobs`."""
    key = AttemptKey(f"{row:016x}", number)
    return Attempt(key, "", 0, str(key), "local", Placement(pools, 0), 0.0, state=state, **fields)


def running(row, pool, started=0.0, **fields):
    return attempt(row, State.RUNNING, pool=pool, started=started, **fields)


def ended(row, pool, seconds, state=State.DONE, **fields):
    fields = {"runtime": seconds} | fields
    return attempt(row, state, pool=pool, started=0.0, ended=seconds, **fields)
