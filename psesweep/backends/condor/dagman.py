"""Starts and stops the DAGMan job of a study, and tells whether it lives."""

import math
import os
import re
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from psesweep.backends.condor.bindings import htcondor, setting
from psesweep.backends.condor.schedd import Schedd
from psesweep.errors import PoolError
from psesweep.model.dags import DAG_FILE, REMOVE_IF_HELD

UNIT = "dagman"
_PROBE = "probe"
_PATIENCE_SECONDS = 120
_SETTINGS = (
    "USE_STRICT=0",  # or a mere warning, such as that about a log under /tmp, ends the DAG
    "MAX_SUBMIT_ATTEMPTS=10",  # the pauses double, so this outlasts a full schedd for 10 minutes
)
_QUIET_SECONDS = 30
_ENDINGS = ("JOB_TERMINATED", "JOB_ABORTED")

_seen: dict[Path, float] = {}


def tool(name: str, need: str = "--dagman") -> str:
    """The site's own program, as the bindings come with none."""
    if found := shutil.which(name) or shutil.which(name, path=setting("BIN")):
        return os.path.abspath(found)
    raise PoolError(f"{need} needs HTCondor's {name}. Put its folder on your PATH.")


def probe(schedd: Schedd, commands: str, macros: Mapping[str, str]) -> None:
    """Offer a job on hold, and take it back: DAGMan would meet a refusal with nobody watching."""
    ours = {"hold": "true", "log": "", "MY.PsesweepUnit": f'"{_PROBE}"'}
    try:
        expiring = f"{commands}periodic_remove = true || ($(periodic_remove))\n"
        schedd.submit(_once(expiring, _PROBE), {**macros, **ours})
    finally:
        with suppress(PoolError):
            schedd.remove([_PROBE])


def remove_when_held(schedd: Schedd, units: Collection[str]) -> None:
    """For jobs that were queued without that rule. Each keeps its own."""
    by_rule = defaultdict(list)
    for ad in schedd.query(["PsesweepUnit", "PeriodicRemove"], units):
        by_rule[str(ad.get("PeriodicRemove", False))].append(ad["PsesweepUnit"])
    for rule, its in by_rule.items():
        if "HoldReasonCode" not in rule:
            schedd.edit(its, {"PeriodicRemove": f"{REMOVE_IF_HELD} || ({rule})"})


def start(
    schedd: Schedd,
    folder: Path,
    limits: Mapping[str, int],
    commands: Mapping[str, str],
    environment: str,
) -> int:
    """Returns its cluster. `limits` are options of condor_submit_dag, and `commands` for its job.

    `environment` holds further variables, as the submit command of that name takes them. The
    site's own tool writes the submit file, since DAGMan refuses one of another version.
    """
    program = tool("condor_submit_dag")
    options = [word for name, most in limits.items() for word in (f"-{name}", str(most))]
    options += [word for each in _SETTINGS for word in ("-insert_env", f"_CONDOR_DAGMAN_{each}")]
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(program)])
    written = subprocess.run(
        [program, "-no_submit", *options, DAG_FILE],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if written.returncode:
        complaint = " ".join((written.stderr or written.stdout).split())
        raise PoolError(f"condor_submit_dag failed: {complaint} Try 'psesweep doctor'.")
    text = (folder / f"{DAG_FILE}.condor.sub").read_text(errors="surrogateescape")
    # Not by `getenv`, which beside an `environment` drops any value with a semicolon.
    text = re.sub(r'(?m)^environment\s*= "', lambda found: f"{found[0]}{environment} ", text)
    once = _once(text.rstrip().removesuffix("queue"), UNIT)
    return schedd.submit(once, {**commands, "MY.PsesweepUnit": f'"{UNIT}"'})


def stop(schedd: Schedd) -> None:
    """Its jobs stay in the queue. Neither it nor the schedd gets to remove them."""
    if not schedd.query(["ClusterId"], [UNIT]):
        return
    schedd.edit([UNIT], {"OtherJobRemoveRequirements": "false", "RemoveKillSig": '"SIGKILL"'})
    schedd.remove([UNIT])
    deadline, pause = time.monotonic() + _PATIENCE_SECONDS, 0.2
    while schedd.query(["ClusterId"], [UNIT]):
        if time.monotonic() > deadline:
            raise PoolError("DAGMan has been asked to stop, but has not yet. Try again in a while.")
        time.sleep(pause := 2 * pause)


def state(folder: Path, schedd: Schedd) -> str | None:
    """Words for its job; None if that has ended, or never was."""
    last = _last_event(folder)
    if last is None or last.type.name in _ENDINGS:
        return None
    # The log of a study that has been moved or restored may lack the ending.
    with suppress(OSError, PoolError):
        quiet = time.time() - (folder / f"{DAG_FILE}.dagman.out").stat().st_mtime > _QUIET_SECONDS
        if quiet and not _in_queue(schedd, folder):
            return None
    reason = last.get("HoldReason")
    return f"DAGMan (job {last.cluster}{f', held: {reason}' if reason else ''})"


def removal(folder: Path) -> str | None:
    """Why its job was removed, if it was."""
    last = _last_event(folder)
    aborted = last is not None and last.type.name == "JOB_ABORTED"
    return str(last.get("Reason", "no reason is given")) if aborted else None


def _in_queue(schedd: Schedd, folder: Path) -> bool:
    """A `status --watch` asks only so often."""
    if time.monotonic() > _seen.get(folder, -math.inf) + _QUIET_SECONDS:
        if not schedd.query(["ClusterId"], [UNIT]):
            return False
        _seen[folder] = time.monotonic()
    return True


def _last_event(folder: Path) -> Any:
    path = folder / f"{DAG_FILE}.dagman.log"
    with suppress(htcondor().HTCondorException, OSError), htcondor().JobEventLog(str(path)) as log:
        return [None, *log.events(0)][-1]
    return None


def _once(commands: str, name: str) -> str:
    """The 24.0 bindings fail on a queue statement without rows."""
    return f"{commands}\nqueue purpose from (\n{name}\n)\n"
