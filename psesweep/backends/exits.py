"""How a queue entry ended, from the notes that its job script leaves in each attempt's folder."""

from collections.abc import Sequence
from pathlib import Path

from psesweep.model.attempts import Attempt
from psesweep.model.batches import attempt_folder
from psesweep.model.events import Event, Exited, Lost, Started
from psesweep.model.sweep import EXIT_FILE

_CLOCK_TICK = 0.01


def read_exit(study: Path, attempt: Attempt, time: float) -> Exited | None:
    """None unless the note is there and whole."""
    try:
        text = (attempt_folder(study, attempt) / EXIT_FILE).read_text(errors="replace")
        status, clock, *missing, last = text.splitlines()
        _, started, ended = clock.split()
        runtime = max(round(float(ended) - float(started), 2), _CLOCK_TICK)
        names = tuple(line.removeprefix("missing ") for line in missing)
        exited = Exited(attempt.key, time, int(status.removeprefix("exit ")), runtime, names)
    except (OSError, ValueError):
        return None
    return exited if last == "end" else None


def closing_events(
    study: Path,
    members: Sequence[Attempt],
    place: tuple[str | None, str | None],
    time: float,
    script_status: int = 0,
) -> list[Event]:
    """The last events of each member. `place` is the pool and the machine.

    A member without a note was never reached, unless the script itself failed: then the first
    such member is the one that brought it down.
    """
    events: list[Event] = []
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
