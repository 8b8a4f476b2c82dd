"""Adds a search's next points, and further replicates, while the sweep runs."""

import math
import time
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from psesweep.analysis.search import Search
from psesweep.control.events import ResultRead
from psesweep.control.growth.points import PointState
from psesweep.control.state.ledger import Ledger
from psesweep.errors import InputError
from psesweep.model.attempts import JobStatus
from psesweep.model.growth import AddedJob
from psesweep.model.status import Best
from psesweep.model.wording import counted
from psesweep.runner.preparation import Preparation
from psesweep.workspace.search import jobs_for, read_into, read_points
from psesweep.workspace.workspace import Workspace

_ROUNDS = 8
"""By default a search has at least this many rounds in which to learn."""
_REST_TO_WORK = 3
"""Taking in more jobs costs time for each job that there is, so a large sweep grows in steps."""


class Grower:
    """Points are picked in a thread, so that choosing them never holds up the loop."""

    def __init__(self, prepared: Preparation, ledger: Ledger, slots: int) -> None:
        definition, options = prepared.workspace.definition, prepared.options
        self.best: Best | None = None
        self.error: InputError | None = None
        self._ledger, self._points = ledger, read_points(prepared.workspace, ledger)
        self._notify, self._goal = prepared.workspace.notify, definition.growth.search
        self._replicating = options.limit is None and not options.evaluating
        self._search, self._runs, self._at_once = None, 0, 0
        if (goal := self._goal) and definition.space and options.picks_points:
            self._search, self._runs = Search(definition.space, goal.seed), goal.runs
            if options.limit is not None:
                tried = sum(
                    bool(ledger.attempts(s.jobs[0])) for s in self._states(prepared.workspace)
                )
                self._runs = min(goal.runs, tried + options.limit // definition.growth.replicates)
            fitting = math.ceil(slots / definition.growth.replicates)
            self._at_once = goal.at_once or max(
                min(fitting, goal.runs // _ROUNDS), 1 + (fitting > 1)
            )
        elif goal and options.where is not None:
            self._notify("With --where, the search picks no new point.")
        self._narrowed = options.stage is None and (options.where, options.limit) != (None, None)
        self._picker = ThreadPoolExecutor(1, "psesweep search")
        self._picking: Future[list[dict[str, str]]] | None = None
        self._due, self._not_before, self._seen = True, 0.0, -1
        self._exhausted = False
        self.is_open = True
        """Whether more jobs may yet come, in this run or once it is no longer narrowed."""

    @property
    def busy(self) -> bool:
        return self._due or self._picking is not None

    def note(self, result: ResultRead) -> None:
        runtime = self._ledger.get(result.key).runtime
        self._points.note(result.key, result.values, result.reading, runtime)
        self._due = True

    def note_supplied(self, workspace: Workspace, jobs: Collection[str]) -> None:
        """Such a job may have become done, or blocked, without running."""
        read_into(self._points, workspace, self._ledger, jobs)
        self._due = True

    def stop(self) -> None:
        self._search, self._replicating, self._picking, self._due = None, False, None, True

    def close(self) -> None:
        self._picker.shutdown(wait=False, cancel_futures=True)

    def rest(self, worked: float) -> None:
        self._not_before = time.monotonic() + _REST_TO_WORK * worked

    def more_jobs(self, workspace: Workspace, selected: Collection[str]) -> list[AddedJob]:
        """`selected` are the jobs that this run is to see through."""
        self._due |= self._seen != len(self._ledger.ended)
        picked = self._picking is not None and self._picking.done()
        if not (self._due or picked) or time.monotonic() < self._not_before:
            return []
        self._due, self._seen, states = False, len(self._ledger.ended), self._states(workspace)
        self.best = self._points.best(states)
        ours = [state for state in states if any(job in selected for job in state.jobs)]
        running = sum(self._is_under_way(state, selected) for state in states)
        self._check(states, last=not running and len(states) >= self._runs)
        more = list(self._points.more_replicates(ours))
        goal = self._goal
        incomplete = more or (goal and len(states) < goal.runs and not self._exhausted)
        more = more if self._replicating else []
        if self._picking and picked:
            more += jobs_for(workspace, [*self._take_picks(len(states))])
        elif not (self._picking or more):
            self._pick(states, running)
        self._due |= bool(more) or picked
        self.is_open = bool(more or running or self._picking or picked)
        self.is_open |= self._narrowed and bool(incomplete)
        return more

    def closing_notices(self, workspace: Workspace) -> list[str]:
        notices = []
        if imprecise := self._points.imprecise(self._states(workspace)):
            notices.append(
                f"Warning: at the 'max' of 'replicates', the mean of {counted(imprecise, 'point')} "
                "is still less precise than 'within' asks. See 'psesweep results --summary'."
            )
        if best := self.best:
            where = ", ".join(f"{name} = {text}" for name, text in best.parameters.items())
            among = counted(best.finished, "point")
            notices.append(f"The best of {among}: {best.objective} = {best.value:.6g}, at {where}")
        return notices

    def _states(self, workspace: Workspace) -> list[PointState]:
        return self._points.states(workspace.of_stage().jobs, self._ledger)

    def _is_under_way(self, state: PointState, selected: Collection[str]) -> bool:
        given_up = (
            job not in selected or self._ledger.status(job) is JobStatus.CANCELLED
            for job in state.jobs
        )
        return bool(state.unfinished) and not any(given_up)

    def _check(self, states: Sequence[PointState], last: bool) -> None:
        try:
            self._points.check(states, last)
            self.error = None
        except InputError as error:
            self.error = error
            self.stop()
            self._due = False

    def _pick(self, states: Sequence[PointState], running: int) -> None:
        count = min(self._at_once - running, self._runs - len(states))
        if self._search and count > 0:
            results = [(s.point, self._points.cost(s)) for s in states if not s.unfinished]
            pending = [state.point for state in states if state.unfinished]
            self._picking = self._picker.submit(self._search.pick, count, results, pending)

    def _take_picks(self, present: int) -> list[dict[str, str]]:
        assert self._picking
        points, self._picking = self._picking.result(), None
        if not points:
            self._notify(f"The search has tried all {counted(present, 'point')} of its space.")
            self._search, self._exhausted = None, True
        return points
