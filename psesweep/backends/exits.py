"""How a queue entry ended, from the notes that its job script leaves in each attempt's folder."""

import math
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from psesweep.model.attempts import Attempt
from psesweep.model.batches import attempt_folder
from psesweep.model.events import AttemptEvent, Exited, Lost, Started
from psesweep.model.sweep import EXIT_FILE

_CLOCK_TICK = 0.01
_KEPT = "exits"


def read_exit(study: Path, attempt: Attempt, time: float) -> Exited | None:
    """None unless the note is there and whole."""
    own = _read(attempt_folder(study, attempt) / EXIT_FILE, attempt, time)
    return own or _read(_kept(study, attempt), attempt, time)


def keep_exits(
    study: Path, attempts: Sequence[Attempt], events: Sequence[AttemptEvent]
) -> list[AttemptEvent]:
    """Copies the notes of successes that the database does not know yet, and recalls earlier ones.

    So a job that has been shown as done stays so if its folder is deleted before the next `submit`.
    """
    unheard, kept = {attempt.key: attempt for attempt in attempts}, set()
    with suppress(OSError):
        kept = set(os.listdir(study / _KEPT))
    for event in events:
        if not (isinstance(event, Exited) and (attempt := unheard.pop(event.key, None))):
            continue
        if not event.exit_code and (copy := _kept(study, attempt)).name not in kept:
            with suppress(OSError):  # the study may be read-only
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(attempt_folder(study, attempt) / EXIT_FILE, copy)
    recalled: list[AttemptEvent | None] = []
    for attempt in unheard.values() if kept else ():
        if (copy := _kept(study, attempt)).name in kept:
            with suppress(OSError):
                recalled.append(_read(copy, attempt, copy.stat().st_mtime))
    return [*events, *filter(None, recalled)]


def forget_exit(study: Path, attempt: Attempt) -> None:
    """Once the database has the attempt's outcome."""
    with suppress(OSError):
        _kept(study, attempt).unlink()


def _kept(study: Path, attempt: Attempt) -> Path:
    return study / _KEPT / f"{attempt.key}.{attempt.batch}"


def _read(note: Path, attempt: Attempt, time: float) -> Exited | None:
    try:
        text = note.read_text(errors="replace")
        status, clock, *notes, last = text.splitlines()
        # Scripts of earlier releases note only the first two.
        started, ended, earlier, memory, disk = map(float, [*clock.split()[1:], *"000"][:5])
        runtime = max(round(ended - started + earlier / 100, 2), _CLOCK_TICK)
        raised = notes.pop(0).split()[-1] if notes and notes[0].startswith("raised ") else None
        names = tuple(line.removeprefix("missing ") for line in notes)
        peak_memory, peak_disk = (math.ceil(kib / 1024) or None for kib in (memory, disk))
        code = int(status.removeprefix("exit "))
        exited = Exited(attempt.key, time, code, runtime, names, peak_memory, peak_disk, raised)
    except (OSError, ValueError, OverflowError):
        return None
    return exited if last == "end" else None


def closing_events(
    study: Path,
    members: Sequence[Attempt],
    place: tuple[str | None, str | None],
    time: float,
    script_status: int = 0,
) -> list[AttemptEvent]:
    """The last events of each member. `place` is the pool and the machine.

    A member without a note was never reached, unless the script itself failed: then the first
    such member is the one that brought it down.
    """
    events: list[AttemptEvent] = []
    for attempt in members:
        started = [] if attempt.leads_unit else [Started(attempt.key, time, *place)]
        if exited := read_exit(study, attempt, time):
            events += [*started, exited]
        elif script_status:
            events += [*started, Exited(attempt.key, time, script_status, None)]
            script_status = 0
        else:
            events.append(Lost(attempt.key, time))
    return events


def by_unit(attempts: Sequence[Attempt]) -> dict[str, list[Attempt]]:
    """The members of each queue entry, its leader first."""
    units: dict[str, list[Attempt]] = {}
    for attempt in sorted(attempts, key=lambda attempt: not attempt.leads_unit):
        units.setdefault(attempt.unit, []).append(attempt)
    return units
