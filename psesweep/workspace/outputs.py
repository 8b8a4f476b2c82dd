"""The `outputs` of the jobs that supply a later stage. Each is hashed once, and that is stored."""

import glob
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from psesweep.errors import StudyError
from psesweep.model.attempts import Attempt, AttemptKey
from psesweep.model.batches import attempt_folder
from psesweep.model.jobs import Jobs
from psesweep.model.record import Reading
from psesweep.model.sweep import Sweep
from psesweep.store.inputs import digest_of
from psesweep.store.readings import save_readings, stored_readings
from psesweep.templating import TextTemplate, safe_path

_READER = '[["<outputs>", {}]]'
"""They are stored as the result that a `results` key of no real file has read."""


class OutputFile(NamedTuple):
    digest: str
    size: int
    modified: int

    def is_at(self, path: Path) -> bool:
        with suppress(OSError):
            stat = path.stat()
            untouched = stat.st_mtime_ns == self.modified
            return stat.st_size == self.size and (untouched or digest_of(path) == self.digest)
        return False


Listing = Mapping[str, OutputFile]
"""By name in the job's folder."""


class Outputs:
    def __init__(self, study: Path, sweep: Sweep, jobs: Jobs) -> None:
        self._study, self._jobs = study, jobs
        supplying = {jobs.stage_name(link.sources.start) for link in jobs.links if link.sources}
        self._names = {s: list(map(TextTemplate, sweep.recipes[s].outputs)) for s in supplying}

    def of(self, attempts: Iterable[Attempt]) -> dict[AttemptKey, Listing | None]:
        """None where one is missing, and was never hashed."""
        by_stage: dict[str, list[Attempt]] = {}
        found: dict[AttemptKey, Listing | None] = {}
        for attempt in attempts:
            row, found[attempt.key] = self._jobs.row_of.get(attempt.key.job), {}
            if row is not None and self._names.get(stage := self._jobs.stage_name(row)):
                by_stage.setdefault(stage, []).append(attempt)
        for stage, its in by_stage.items():
            found.update(self._of_stage(self._names[stage], its))
        return found

    def _of_stage(
        self, names: list[TextTemplate], attempts: list[Attempt]
    ) -> Iterator[tuple[AttemptKey, Listing | None]]:
        reader = hashlib.sha256(json.dumps([n.source.text for n in names]).encode()).hexdigest()
        fresh = []
        for attempt, stored in list(stored_readings(self._study, attempts, reader)):
            if stored:
                fields = stored.fields.items()
                yield attempt.key, {n: OutputFile(*json.loads(str(text))) for n, text in fields}
                continue
            yield attempt.key, (listing := self._hashed(attempt, names))
            if listing is not None:
                fresh.append((attempt, Reading({n: json.dumps(f) for n, f in listing.items()})))
        with suppress(StudyError):  # someone who may only read the study hashes them each time
            if fresh:
                save_readings(self._study, reader, _READER, fresh)

    def _hashed(self, attempt: Attempt, names: list[TextTemplate]) -> Listing | None:
        folder, listing = attempt_folder(self._study, attempt), {}
        values = self._jobs.values(self._jobs.row_of[attempt.key.job])
        try:
            for name in names:
                parts = safe_path(name.render(values), name.source).split("*")
                if not (matches := glob.glob("*".join(map(glob.escape, parts)), root_dir=folder)):
                    return None
                for path in (file for match in matches for file in _files(folder / match)):
                    stat = path.stat()
                    described = OutputFile(digest_of(path), stat.st_size, stat.st_mtime_ns)
                    listing[path.relative_to(folder).as_posix()] = described
        except OSError:
            return None
        return dict(sorted(listing.items()))


def _files(path: Path) -> list[Path]:
    below = [Path(folder, name) for folder, _, names in os.walk(path) for name in names]
    return below if path.is_dir() else [path]
