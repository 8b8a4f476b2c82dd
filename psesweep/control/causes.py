"""HTCondor's codes and a job's exit, in plain words."""

import errno
import re
import signal
from typing import Literal

from psesweep.model.events import Exited, Held

_BY_USER = (1, 15)
_OVER_A_LIMIT, _OVER_MEMORY = 34, 102
_OVER_TIME = (46, 47)
_TRANSFERS = (12, 13)

_HOLDS = {
    1: "held by condor_hold, until condor_release",
    3: "held by the job's own hold policy",
    4: "held: its credentials could not be read",
    6: "held: the machine could not start it",
    7: "held: its output file could not be opened",
    12: "held: its outputs could not be sent back",
    13: "held: its inputs could not be sent",
    14: "held: its folder could not be reached",
    15: "submitted on hold, until condor_release",
    21: "held by the machine's policy",
    22: "held: its event log could not be opened",
    26: "held by the site's policy",
    32: "held: its inputs exceed the site's transfer limit",
    33: "held: its outputs exceed the site's transfer limit",
    34: "held: it used more than it requested",
    35: "held: its container image is not valid",
}


def exit_cause(event: Exited) -> str | None:
    """None for a success."""
    if event.exit_code - 128 in set(signal.Signals):
        number = event.exit_code - 128
        return f"signal {number} ({signal.Signals(number).name}, exit {event.exit_code})"
    if event.exit_code:
        return f"exit {event.exit_code}"
    return f"missing output {', '.join(event.missing)}" if event.missing else None


def hold_cause(event: Held) -> str:
    match outgrown_request(event):
        case "memory":
            return "held: it used more memory than it requested"
        case "max_runtime":
            return "held: it ran longer than allowed"
    return _HOLDS.get(event.code, f"held with code {event.code}")


def outgrown_request(event: Held) -> Literal["memory", "max_runtime"] | None:
    """Sites enforce limits through policies of their own, so the reason's words count too."""
    if held_by_user(event) or event.code in _TRANSFERS:
        return None
    if (event.code, event.subcode) == (_OVER_A_LIMIT, _OVER_MEMORY):
        return "memory"
    if event.code in _OVER_TIME or re.search(r"(run|wall) ?(time|clock)", event.reason, re.I):
        return "max_runtime"
    return "memory" if re.search(r"memory|ResidentSetSize", event.reason, re.I) else None


def held_by_user(event: Held) -> bool:
    return event.code in _BY_USER


def held_for_full_disk(event: Held) -> bool:
    return event.code in _TRANSFERS and event.subcode in (errno.ENOSPC, errno.EDQUOT)
