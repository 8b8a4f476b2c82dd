"""The shell script that runs one queue entry. It is the only way in which values reach a job."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from typing import Any

from psesweep.errors import InputError
from psesweep.model.attempts import AttemptKey
from psesweep.model.batches import (
    BUNDLE_SECONDS,
    CHECKPOINT_EXIT,
    LIVE_LINKS,
    PLACEHOLDER_SECONDS,
    SPOOLED_CHECKPOINT,
)
from psesweep.model.sweep import Checkpoint
from psesweep.rendering.environment import Templates
from psesweep.rendering.tasks import Task

SCRIPT_TEMPLATE = "psesweep.sh.j2"
HANDLES_STOPS = "\ntrap 'stopping=yes' TERM\n"
"""A script without this is the user's copy of an earlier release's template."""
_CALLS = {"function": " take_function ", "software": " unpack_software "}
"""Such a copy may lack these too."""
PLACEHOLDER = f"""\
#!/bin/sh
# Holds a slot for a job that psesweep is about to move here.
mkdir done
sleep {PLACEHOLDER_SECONDS}
exit 1
"""


def job_script(
    templates: Templates,
    members: Sequence[tuple[AttemptKey, Task]],
    snapshots: str,
    checkpoint: Checkpoint | None,
) -> str:
    """`snapshots` is the way from the script's folder to the inputs' snapshots."""
    uses_left = Counter(each.snapshot for _, task in members for each in task.inputs)
    variables = {
        "jobs": [_job(key, task, uses_left) for key, task in members],
        "snapshots": snapshots,
        "bundle_seconds": BUNDLE_SECONDS,
        "live_links": LIVE_LINKS,
        "checkpoint": checkpoint,
        "checkpoint_exit": CHECKPOINT_EXIT,
        "spooled": SPOOLED_CHECKPOINT,
    }
    script = templates.render(SCRIPT_TEMPLATE, variables)
    for kind in {each.kind for _, task in members for each in task.inputs} & _CALLS.keys():
        if _CALLS[kind] not in script:
            raise InputError(
                f"templates/{SCRIPT_TEMPLATE} does not provide for '{kind}'. Make it "
                f'{{% extends "psesweep/{SCRIPT_TEMPLATE}" %}}, with only your changes.'
            )
    return script


def _job(key: AttemptKey, task: Task, uses_left: Counter[str]) -> dict[str, Any]:
    inputs, files = [], [each for each in task.inputs if each.kind == "file"]
    archives = {each.kind: each.snapshot for each in task.inputs}
    for each in files:
        uses_left[each.snapshot] -= 1
        last_use = not uses_left[each.snapshot]
        inputs.append({"name": each.name, "snapshot": each.snapshot, "last_use": last_use})
    links = [each for each in task.shared_inputs if not posixpath.isabs(each.name)]
    taken = [each.name for each in files] + [each.name for each in task.downloads]
    names = taken + [each.name for each in links]
    return {
        "attempt": str(key),
        "id": key.job,
        "argv": task.argv,
        "environment": task.environment,
        "files": task.files,
        "inputs": inputs,
        "function": archives.get("function"),
        "software": archives.get("software"),
        "folders": sorted({posixpath.dirname(name) for name in (*names, *task.files)} - {""}),
        "outputs": task.outputs,
        "result_files": task.result_files,
        "given": task.given,
        "taken": ["."] if task.given else taken,
        "downloads": task.downloads,
        "shared_inputs": [str(each.path) for each in task.shared_inputs],
        "links": {each.name: str(each.path) for each in links},
        "keep": task.keep,
        "checkpoint_files": task.checkpoint_files,
    }
