"""Does for simulated stages what reading results and hashing outputs does for real ones."""

from collections.abc import Callable, Iterable

from psesweep.control.actions import Action, ReadResults, Save
from psesweep.control.events import Event, JobsSupplied, ResultRead
from psesweep.control.growth.readiness import Readiness
from psesweep.model.attempts import AWAITED
from psesweep.model.jobs import Jobs
from psesweep.model.record import Reading
from psesweep.runner.loop import Journal


class SimulatedStages:
    def __init__(self, jobs: Jobs, journal: Journal) -> None:
        waiting = {row for link in jobs.links for row in link.targets}
        self.fingerprints = [AWAITED * (row in waiting) for row in range(len(jobs))]
        self._jobs, self._journal, self._readiness = jobs, journal, Readiness(jobs)
        self._unread: list[Event] = []

    def journal(self, action: Action) -> None:
        self._journal(action)
        if isinstance(action, ReadResults) and self._jobs.links:
            self._unread += [ResultRead(each.key, {}, Reading({})) for each in action.attempts]
        elif isinstance(action, Save) and self._jobs.links:
            self._readiness.note((self._jobs.row_of[j], s) for j, s in action.statuses.items())

    def settle(self, step: Callable[[Iterable[Event]], None]) -> bool:
        """Whether any job has been supplied."""
        unread, self._unread, supplied = self._unread, [], False
        if unread:
            step(unread)
        while self._readiness.has_news:
            verdicts = self._readiness.take_changes()[1].items()
            if settled := {self._jobs.ids[r]: why or "" for r, why in verdicts if why != AWAITED}:
                step([JobsSupplied(settled)])
                supplied = True
        return supplied
