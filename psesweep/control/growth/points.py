"""A growing sweep's main jobs, point by point: which have ended, and what they have shown."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from psesweep.analysis.replicates import is_precise, replicates_wanted
from psesweep.control.growth.objective import Objective
from psesweep.control.state.ledger import Ledger
from psesweep.model.attempts import AttemptKey, JobStatus
from psesweep.model.growth import AddedJob, Growth
from psesweep.model.jobs import Jobs
from psesweep.model.record import Reading
from psesweep.model.search_space import Point
from psesweep.model.status import Best

_FRUITLESS_JOBS = 8
"""Done jobs without a number, and none with one, after which the sweep grows no further."""


class PointState(NamedTuple):
    point: Point
    jobs: Sequence[str]
    done: Sequence[AttemptKey]
    """In the order of the replicates, and only those whose results have been read."""
    failed: int

    @property
    def unfinished(self) -> int:
        return len(self.jobs) - len(self.done) - self.failed


class Points:
    def __init__(self, growth: Growth, names: Sequence[str]) -> None:
        self._growth, self._names = growth, names
        self._search = Objective(growth.search.objective) if growth.search else None
        self._until = Objective(growth.until) if growth.until else None
        self._values: dict[AttemptKey, dict[Objective, float | str]] = {}

    def note(
        self, key: AttemptKey, values: Mapping[str, str], reading: Reading, runtime: float | None
    ) -> None:
        objectives = filter(None, (self._search, self._until))
        self._values[key] = {each: each.of(values, reading, runtime) for each in objectives}

    def states(self, jobs: Jobs, ledger: Ledger) -> list[PointState]:
        """`jobs` are the main stage's."""
        rows: dict[tuple[str, ...], list[int]] = {}
        columns = [jobs.parameters[name] for name in self._names]
        for row in range(len(jobs)):
            rows.setdefault(tuple(column[row] for column in columns), []).append(row)
        states = []
        for key, its in rows.items():
            ids = [jobs.ids[row] for row in sorted(its, key=jobs.replicate.__getitem__)]
            statuses = list(map(ledger.status, ids))
            succeeded = (j for j, s in zip(ids, statuses, strict=True) if s is JobStatus.DONE)
            done = [a.key for a in map(ledger.accepted, succeeded) if a and a.key in self._values]
            failed = sum(status.finished and status is not JobStatus.DONE for status in statuses)
            states.append(PointState(dict(zip(self._names, key, strict=True)), ids, done, failed))
        return states

    def more_replicates(self, states: Sequence[PointState]) -> Iterator[AddedJob]:
        if precision := self._growth.precision:
            for state in states:
                values = self._numbers(self._until, state.done)
                useless = state.failed + len(state.done) - len(values)
                wanted = replicates_wanted(values, state.unfinished, useless, precision)
                yield from (AddedJob(state.point, n) for n in range(len(state.jobs), wanted))

    def imprecise(self, states: Sequence[PointState]) -> int:
        """Points that have had all their replicates, and whose interval is still too wide."""
        if not (precision := self._growth.precision):
            return 0
        full = (s for s in states if len(s.jobs) >= precision.max and not s.unfinished)
        return sum(not is_precise(self._numbers(self._until, s.done), precision) for s in full)

    def cost(self, state: PointState) -> float | None:
        """What a search is to minimise: the replicates' mean. None if too few gave a number."""
        goal, values = self._growth.search, self._numbers(self._search, state.done)
        assert goal
        if len(values) < self._growth.replicates:
            return None
        return sum(values) / len(values) * (-1 if goal.maximize else 1)

    def best(self, states: Sequence[PointState]) -> Best | None:
        if not (goal := self._growth.search):
            return None
        ended = [state for state in states if not state.unfinished]
        costs = [(cost, state) for state in ended if (cost := self.cost(state)) is not None]
        if not costs:
            return None
        cost, state = min(costs, key=lambda each: each[0])
        value, text = -cost if goal.maximize else cost, goal.objective.text.strip()
        runs = max(goal.runs, len(states))
        return Best(state.jobs[0], state.point, text, value, len(ended), runs)

    def check(self, states: Sequence[PointState], last: bool) -> None:
        """Refuse an objective that no done job yields. `last` says that no more will end."""
        done = [key for state in states for key in state.done]
        for objective in filter(None, (self._search, self._until)):
            enough = len(done) >= (1 if last else _FRUITLESS_JOBS)
            if enough and not self._numbers(objective, done):
                raise objective.source.error(
                    f"no finished job gives a number for this. For job {done[0].job}, "
                    f"{self._values[done[0]][objective]} Correct it and submit again: the "
                    "finished jobs are kept."
                )

    def _numbers(self, objective: Objective | None, keys: Collection[AttemptKey]) -> list[float]:
        assert objective
        found = (self._values[key][objective] for key in keys)
        return [value for value in found if isinstance(value, float)]
