"""A sweep's batches as a DAG, and the files by which a node runs again."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from psesweep.errors import InputError
from psesweep.model.attempts import Attempt
from psesweep.model.batches import batch_folder
from psesweep.model.dags import (
    NEXT_SUFFIX,
    NODE_SCRIPT,
    NODE_SUBMIT_FILE,
    REMOVE_IF_HELD,
    Gate,
    Node,
    Verdict,
)
from psesweep.model.submit_files import SubmitFile, split_queue
from psesweep.model.sweep import EXIT_FILE
from psesweep.rendering.environment import Templates

NEVER_AGAIN = """\
universe = scheduler
container_image =
arguments = "-c :"
requirements = true
periodic_remove = true
"""
"""As a node's next run, it does nothing and needs no slot. A `noop_job` may wait, or run."""

NODE_QUEUE = f"include ifexist : $(JOB){NEXT_SUFFIX}\nqueue\n"
IDLE_FOLDER = "noop"
"""For the nodes without a job. It lies as deep as a batch's, so one path leads to the script."""

_PLAIN_NAME = re.compile(r"[\w.@-]+")
_AVOID_SECONDS = 600


def parts_of(submit_text: str) -> SubmitFile:
    if parts := split_queue(submit_text):
        return parts
    raise InputError(
        "--dagman needs your templates/psesweep.sub.j2 to end in 'queue ... from (...)', as "
        "psesweep's own does."
    )


def node_commands(parts: SubmitFile, study_tag: str) -> str:
    """A batch's submit commands for any one of its rows, which the DAG gives as macros."""
    return (
        f"{parts.commands}"
        f"submit_event_user_notes = {study_tag}:$(unit)\n"
        "MY.PsesweepLease = $(lease)\n"
        f"periodic_remove = {REMOVE_IF_HELD} || ($(periodic_remove:false))\n"
    )


def dag_file(
    templates: Templates,
    folder: Path,
    nodes: Sequence[tuple[Node, Mapping[str, str]]],
    *,
    most_runs: int,
    gates: Sequence[Gate],
    earlier: bool,
    all_wait: bool,
) -> str:
    """`folder` leads from the study to the DAG, and each node comes with its submit file's row.

    With `earlier` jobs in the queue, the standby nodes wait for them, or else `all_wait`.
    """
    up = Path(*[".."] * len(folder.parts))
    listed = [
        {
            "job": node.first.key.job,
            "folder": batch_folder(up, node.first.batch),
            "macros": {**row, "lease": node.lease},
            "priority": node.first.placement.rank,
            "standby": node.standby,
            "awaited": node.awaited,
        }
        for node, row in nodes
    ]
    variables = {
        "nodes": listed,
        "folder": IDLE_FOLDER,
        "script": Path(*[".."] * len(batch_folder(Path(), 0).parts), folder, NODE_SCRIPT),
        "submit_file": NODE_SUBMIT_FILE,
        "gates": gates,
        "earlier": earlier,
        "waiting": [node["job"] for node in listed if all_wait or node["standby"]],
        "most_runs": most_runs,
        "verdict": Verdict,
    }
    return templates.render("sweep.dag.j2", variables)


def node_script(
    templates: Templates,
    command: Sequence[str],
    earlier: Sequence[str],
    environment: Mapping[str, str],
    staged: bool,
) -> str:
    """`command` judges a node, and `earlier` prints nothing once the earlier jobs have ended."""
    variables = {
        "command": command,
        "earlier": earlier,
        "environment": environment,
        "staged": staged,
    }
    fixed = {"verdict": Verdict, "next_suffix": NEXT_SUFFIX, "exit_file": EXIT_FILE}
    return templates.render("node.sh.j2", variables | fixed)


def next_run(first: Attempt, attempt: Attempt, files: str) -> Iterator[tuple[str, str]]:
    """Names and texts. `files` is what the first attempt transfers.

    The sweep may have been edited since, so a retry runs the first attempt's script.
    """
    commands = {"unit": attempt.unit, "lease": "0"}
    if attempt.key != first.key:
        commands["files"] = f"{attempt.unit}.sh,{files}"
        yield f"{attempt.unit}.sh", _retry_script(first, attempt)
    if attempt.memory:
        commands["request_memory"] = commands["memory_mb"] = str(attempt.memory)
    if attempt.max_runtime:
        commands["seconds"] = str(math.ceil(attempt.max_runtime))
    if avoid := "+".join(filter(_PLAIN_NAME.fullmatch, attempt.placement.avoid)):
        until = int(attempt.submitted) + _AVOID_SECONDS
        commands["MY.PsesweepAvoid"] = f'time() < {until} ? "{avoid}" : "-"'
    yield f"{first.key.job}{NEXT_SUFFIX}", "".join(f"{n} = {v}\n" for n, v in commands.items())


def _retry_script(first: Attempt, attempt: Attempt) -> str:
    return (
        "#!/bin/sh\n"
        f"# Runs {first.unit}.sh again, as attempt {attempt.key}.\n"
        f'[ $# = 0 ] || exec /bin/sh "${{0%/*}}/{first.unit}.sh" {first.key}\n'
        f"mkdir -p done/{attempt.key} && ln -sfn {attempt.key} done/{first.key} || exit 74\n"
        f"exec /bin/sh {first.unit}.sh\n"
    )
