"""Each attempt's result, by the `results` of its stage."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from psesweep.model.attempts import Attempt
from psesweep.model.record import Reading
from psesweep.workspace.readings import Readings


class StageReadings(Readings):
    def __init__(self, by_stage: Mapping[str, Readings], stage_of: Callable[[str], str]) -> None:
        self._by_stage, self._stage_of = by_stage, stage_of

    def close(self) -> None:
        for readings in self._by_stage.values():
            readings.close()

    def of(self, attempts: Iterable[Attempt]) -> Iterator[tuple[Attempt, Reading]]:
        """A stage that has left the sweep has no results."""
        grouped: dict[str, list[Attempt]] = {}
        for attempt in attempts:
            grouped.setdefault(self._stage_of(attempt.key.job), []).append(attempt)
        for stage, its in grouped.items():
            readings = self._by_stage.get(stage)
            yield from readings.of(its) if readings else ((a, Reading({})) for a in its)
