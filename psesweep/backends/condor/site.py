"""Keeps one schedd and psesweep in agreement about a study's jobs.

No answer from the schedd means unknown. An entry counts as gone only after several answers in a
row have lacked it, and the event log, its folder and the history have been asked too.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress

from psesweep.backends.condor.entry import AUDITED, COMPLETED, HELD, SPOOLING, Entry
from psesweep.backends.condor.schedd import Ad, Schedd
from psesweep.errors import PoolError, RefusedError
from psesweep.model.attempts import Attempt, Placement
from psesweep.model.batches import LEASE_SECONDS
from psesweep.model.tokens import machine_list, pool_list

_CALM_AUDIT_SECONDS = 20
_ALERT_AUDIT_SECONDS = 2
_ABSENCES = 3
_QUIET_SECONDS = 5
"""The queue lags behind the log, so it may correct only entries on which the log is quiet."""


class Site:
    def __init__(self, schedd: Schedd) -> None:
        self.schedd = schedd
        self.entries: dict[str, Entry] = {}
        self.trouble: str | None = None
        self._audited = self._renewed = 0.0
        self._audit_cost = 0.0
        self._refusals = 0

    def submit(self, text: str, entries: Sequence[Entry]) -> None:
        self.entries |= {entry.leader.unit: entry for entry in entries}
        try:
            cluster = self.schedd.submit(text)
        except RefusedError:
            self._forget(entries)
            raise
        except PoolError as error:
            self._examine_failure(entries, error)
            raise
        self._refusals = 0
        for proc, entry in enumerate(entries):
            entry.confirm(f"{cluster}.{proc}", time.time())
            entry.placed(entry.leader.placement)

    def redirect(self, attempts: Iterable[Attempt]) -> None:
        """One edit for each distinct value, of only the attributes that change."""
        moves = [(self.entries[a.unit], a.placement) for a in attempts if a.unit in self.entries]
        edits: dict[tuple[str, str], list[str]] = defaultdict(list)
        for entry, placement in moves:
            before = _attributes(entry.sent).items() if entry.sent else ()
            for edit in _attributes(placement).items() - before:
                edits[edit].append(entry.leader.unit)
            entry.placed(placement)
        try:
            for (attribute, value), units in edits.items():
                self.schedd.edit(units, {attribute: value})
        except PoolError:
            for entry, _ in moves:
                entry.sent = None
            raise

    def remove(self, attempts: Sequence[Attempt]) -> None:
        self.schedd.remove({a.unit for a in attempts if not a.withdrawn})
        self.schedd.remove({a.unit for a in attempts if a.withdrawn}, only_waiting=True)

    def renew_lease(self, now: float) -> None:
        if self.entries and now > self._renewed + LEASE_SECONDS / 3:
            with suppress(PoolError):
                self.schedd.edit(None, {"PsesweepLease": str(int(now) + LEASE_SECONDS)})
                self._renewed = now

    def end_lease(self) -> None:
        if self.entries and not self.trouble:
            with suppress(PoolError):
                self.schedd.edit(None, {"PsesweepLease": "0"})

    def look_at_queue(self, now: float, logs_damaged: bool) -> dict[str, Ad] | None:
        """The study's ads by unit, if an audit is due and the schedd answers."""
        if not self.entries or now < self._audited + max(_ALERT_AUDIT_SECONDS, self._audit_cost):
            return None
        unsure = any(e.absences or e.handle is None for e in self.entries.values())
        alert = logs_damaged or unsure or self.trouble or self.schedd.route.spool
        if not alert and now < self._audited + _CALM_AUDIT_SECONDS:
            return None
        try:
            ads = {ad["PsesweepUnit"]: ad for ad in self.schedd.query(AUDITED)}
        except PoolError as error:
            self.trouble, self._audited = str(error), time.time()
            return None
        self.trouble, self._audited = None, time.time()
        self._audit_cost = min(20 * (self._audited - now), 3 * _CALM_AUDIT_SECONDS)
        return ads

    def audit(self, ads: dict[str, Ad], now: float) -> None:
        """Call this after reading the logs, with `ads` from before, so nothing falls between."""
        open_entries = {u: e for u, e in self.entries.items() if not (e.over or e.exit)}
        with suppress(PoolError):
            if self.schedd.route.spool:
                self._tend_spool(open_entries, ads, now)
            for unit, entry in open_entries.items():
                entry.absences = 0 if unit in ads else entry.absences + 1
                if unit in ads and now > entry.heard + _QUIET_SECONDS and not entry.over:
                    entry.audit(ads[unit], now)
            self._close_absent({u: e for u, e in open_entries.items() if e.absences >= _ABSENCES})

    def _tend_spool(self, entries: dict[str, Entry], ads: dict[str, Ad], now: float) -> None:
        """Fetch what has finished, and drop what a crash left waiting for its inputs."""
        states = {
            u: (ads[u]["JobStatus"], ads[u].get("HoldReasonCode")) for u in entries & ads.keys()
        }
        finished = [unit for unit, (status, _) in states.items() if status == COMPLETED]
        self.schedd.retrieve(finished)
        for unit in finished:
            entries[unit].audit(ads[unit], now)
            entries[unit].settle(now)
        stuck = [u for u in states if states[u] == (HELD, SPOOLING) and not entries[u].handle]
        for unit in stuck:
            entries[unit].abandoned = True
        self.schedd.remove(finished + stuck)

    def _close_absent(self, entries: dict[str, Entry]) -> None:
        now = time.time()
        # The history tells a removal from a loss, but is too lossy and slow to be relied on.
        with suppress(PoolError):
            for ad in self.schedd.history(AUDITED, list(entries)) if entries else ():
                entry = entries[ad["PsesweepUnit"]]
                if not entry.over and not (self.schedd.route.spool and entry.has_outputs()):
                    entry.audit(ad, now)
        for entry in entries.values():
            if not (entry.over or entry.exit):
                entry.close(now)

    def _examine_failure(self, entries: Sequence[Entry], error: PoolError) -> None:
        """A schedd that answers, but twice has none of a submission, is refusing them."""
        self.schedd.recover()
        if self.schedd.query(["ProcId"], [entries[0].leader.unit]):
            return
        complaint = " ".join(str(error.__cause__ or error).split())
        over_a_limit = "Schedd says" in complaint
        self._refusals += not over_a_limit
        if self._refusals >= 2:
            self._forget(entries)
            raise RefusedError(f"The schedd refuses the jobs: {complaint}")
        for entry in entries:
            entry.close(time.time())
        if over_a_limit:
            self.schedd.back_off()
            raise PoolError("The schedd has as many of your jobs as it allows.")
        raise PoolError(f"The schedd did not take the jobs ({complaint.rstrip('.')}).")

    def _forget(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            del self.entries[entry.leader.unit]


def _attributes(placement: Placement) -> dict[str, str]:
    return {
        "JobPrio": str(placement.rank),
        "PsesweepPools": f'"{pool_list(placement.pools)}"',
        "PsesweepFallback": f'"{pool_list(placement.fallback)}"',
        "PsesweepAvoid": f'"{machine_list(placement.avoid)}"',
    }
