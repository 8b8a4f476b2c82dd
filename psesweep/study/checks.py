"""Faults that would otherwise show only as jobs that fail, or wait for ever."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from psesweep.backends import condor
from psesweep.control.requests import Requests
from psesweep.model.arrays import Ints
from psesweep.model.inputs import Input
from psesweep.model.jobs import Jobs
from psesweep.model.spelling import quoted
from psesweep.model.sweep import Pool, Size, Source, Sweep
from psesweep.model.wording import counted
from psesweep.rendering.submit_text import classad_expressions
from psesweep.rendering.tasks import Task

_OVERRULE = "To submit all the same, use --skip-checks."
_SHELL_WORDS = re.compile(
    r"\.|alias|case|cd|command|echo|eval|exec|exit|export|false|for|if|kill|printf|read|set|"
    r"test|trap|true|ulimit|umask|unset|until|wait|while"
)


def check_condor_keys(sweep: Sweep) -> None:
    for commands in (sweep.condor, *(pool.condor for pool in sweep.pools)):
        for expression in classad_expressions(commands):
            condor.check_expression(expression)


def check_container(sweep: Sweep) -> None:
    """A relative path is one of this machine's. Any other may be only the workers'."""
    image = sweep.recipe.container
    if not image or "://" in image or os.path.isabs(image) or (sweep.folder / image).exists():
        return
    advice = f"For an image in a registry, write docker://{image}."
    raise sweep.error("container", f"the image {quoted(image)} does not exist. {advice}")


def check_pools(pools: Sequence[Pool]) -> None:
    for pool in pools:
        if not pool.sizes:
            raise pool.constraint.error(
                f"no machine matches the constraint {quoted(pool.constraint.text)} of pool "
                f"'{pool.name}'. 'psesweep pools' lists the machines. {_OVERRULE}"
            )


def check_requests(sweep: Sweep, requests: Requests, rows: Ints) -> None:
    jobs = requests.jobs
    homeless = rows[~requests.fit(rows, jobs.memory[rows]).any(axis=1)]
    if len(homeless):
        need = _size_of(jobs, homeless[0])
        raise sweep.error(
            "resources",
            f"no machine can take {counted(len(homeless), 'job')}, such as "
            f"{jobs.ids[homeless[0]]}, which asks for {_described(need)}. "
            f"{_largest(requests.pools, need)}",
        )


def check_program(sweep: Sweep, task: Task) -> None:
    """The command's first word must be an input or, as far as can be told here, installed."""
    command = sweep.recipe.command
    source = command if isinstance(command, Source) else command[0]
    program = _first_word(task.argv[-1]) if isinstance(command, Source) else task.argv[0]
    if not program:
        return
    local = _local_file(task, os.path.normpath(program))
    if "/" in program and not os.path.isabs(program):
        if local is None and os.path.normpath(program) not in task.files:
            raise source.error(f"the job's folder will not hold {program}. Add it to 'inputs'.")
        if local and not os.access(local, os.X_OK):
            raise source.error(
                f"{local} is not executable. Run: chmod +x {shlex.quote(str(local))}"
            )
    elif not (task.container or "PATH" in task.environment or shutil.which(program)):
        advice = f"For the input of that name, write ./{program}." if local else _OVERRULE
        raise source.error(f"this machine has no program {quoted(program)}. {advice}")


def _first_word(script: str) -> str | None:
    """None unless the script plainly starts with a program."""
    with suppress(ValueError):
        word = next(iter(shlex.split(script, comments=True)), "")
        is_function = re.match(r"\s*\w+\s*\(", script)
        if re.fullmatch(r"[\w./+-]+", word) and not (_SHELL_WORDS.fullmatch(word) or is_function):
            return word
    return None


def _local_file(task: Task, name: str) -> Path | None:
    def original(each: Input) -> Path:
        return each.path / os.path.relpath(name, each.name)

    holders = (each for each in task.inputs if Path(name).is_relative_to(each.name))
    return next((original(each) for each in holders if original(each).is_file()), None)


def _size_of(jobs: Jobs, row: np.integer) -> Size:
    return Size(*(int(column[row]) for column in (jobs.cpus, jobs.gpus, jobs.memory, jobs.disk)))


def _largest(pools: Sequence[Pool], need: Size) -> str:
    """The machine that comes nearest to the need."""

    def nearness(size: Size) -> tuple[float, Size]:
        return min(has / asked for has, asked in zip(size, need, strict=True) if asked), size

    machines = [(size, pool) for pool in pools for size in pool.sizes]
    if not machines or max(nearness(size)[0] for size, _ in machines) >= 1:
        pool = max(pools, key=lambda pool: pool.slots or 0)
        return f"The largest pool, '{pool.name}', has {counted(pool.slots or 0, 'slot')}."
    size, pool = max(machines, key=lambda machine: nearness(machine[0]))
    name = f"{pool.sizes[size]} in pool '{pool.name}'"
    return f"The largest machine, {name}, has {_described(size)}. {_OVERRULE}"


def _described(size: Size) -> str:
    amounts = [
        counted(size.cpus, "core"),
        size.gpus and counted(size.gpus, "GPU"),
        size.memory and f"{size.memory / 1024:.4g} GB of memory",
        size.disk and f"{size.disk / 1024:.4g} GB of disk",
    ]
    return ", ".join(amount for amount in amounts if amount)
