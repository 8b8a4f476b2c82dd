"""Scripts and software that the submit machine finds and a worker will not.

A job gets none of the submitter's variables, so it has the system's PATH and no active virtual or
conda environment. This machine's system folders stand in for the workers'.
"""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress

from psesweep.errors import InputError
from psesweep.model.jobs import Jobs
from psesweep.model.spelling import quoted
from psesweep.model.sweep import Recipe, Source, Sweep
from psesweep.sweep.job_folder import JobFolder
from psesweep.sweep.python_imports import ReadFile, findable, third_party_imports
from psesweep.templating import command_templates
from psesweep.templating.scripts import commands, parse_script

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_PYTHON = re.compile(r"python[\d.]*")
_INTERPRETERS = re.compile(r"(ba|z)?sh|python[\d.]*|Rscript|julia|node|octave|perl|ruby")
_SHELLS = ("sh", "bash")
_WRAPPERS = ("env", "exec", "mpiexec", "mpirun", "nice", "nohup", "stdbuf", "time", "timeout")
_SETS_UP = re.compile(r"\.|source|eval|module|ml|conda|mamba|micromamba|spack|pip[\d.]*|uv")
_SETS_PATH = re.compile(r"(PYTHON)?PATH=")
_OWN_SETUP = ["source"]
"""Stands for a command that sets PATH."""
_DEEPEST = 6
_JOBS_CHECKED = 50
_OWN_FOLDERS = (
    "{program} finds {names} only through your home folder or PYTHONPATH. Workers will not have "
    "that environment. Use a 'container'; or, on a file system that the workers share, name the "
    "packages' folder in environment: {{PYTHONPATH: ...}}."
)


def missing_on_workers(sweep: Sweep, jobs: Jobs) -> Iterator[str]:
    """At most one warning, from jobs spread over the sweep, as their programs may differ."""
    recipe, command = sweep.recipe, command_templates(sweep.recipe)
    has_path = recipe.container or "PATH" in recipe.environment or _passes_environment(sweep)
    for row in range(0, len(jobs), max(len(jobs) // _JOBS_CHECKED, 1)):
        values = jobs.requests(row) | jobs.values(row)
        read = JobFolder(sweep, values).read
        with suppress(InputError):  # a job that cannot be rendered is refused when it is submitted
            argv = [word for template in command for word in template.words(values)]
            cause = _script_warning(sweep, argv, read)
            if cause := cause or (None if has_path else _first_warning(argv, recipe, read)):
                yield str(command[0].source.error(cause))
                return


def _script_warning(sweep: Sweep, argv: list[str], read: ReadFile) -> str | None:
    """Only for the first program, as a later one may get its script from an earlier one."""
    if isinstance(sweep.recipe.command, Source):
        argv = next((each.argv for each in commands(parse_script(argv[-1])) if each.words), [])
    if len(argv) < 2 or not _INTERPRETERS.fullmatch(os.path.basename(argv[0])):
        return None
    name = os.path.normpath(argv[1])
    if (text := read(name)) is not None:
        if argv[0].endswith("sh") and re.match(r".*\r\n", text):
            return f"{name} has Windows line ends, which {argv[0]} misreads. Use LF."
    elif not os.path.isabs(name) and os.path.isfile(sweep.folder / name):
        return f"the job's folder will not hold {name}. Add it to 'inputs'."
    return None


def _first_warning(command: Sequence[str], recipe: Recipe, read: ReadFile) -> str | None:
    for argv in _programs(command, read, _DEEPEST):
        if _SETS_UP.fullmatch(argv[0]) or argv[1:3] == ["-m", "pip"]:
            return None  # from here on, the job brings its own
        if warning := _program_warning(argv, recipe, read):
            return warning
    return None


def _passes_environment(sweep: Sweep) -> bool:
    def passes(pool_commands: dict[str, str]) -> bool:
        return bool(re.search(r"(?i:true|yes)|\bPATH\b|^\*", pool_commands.get("getenv", "")))

    layers = [{**sweep.condor, **pool.condor} for pool in sweep.pools] or [{**sweep.condor}]
    return all(passes({k.lower(): v.text for k, v in layer.items()}) for layer in layers)


def _programs(argv: Sequence[str], read: ReadFile, depth: int) -> Iterator[list[str]]:
    """The argument vector of each program that this one starts, and its own."""
    if not (argv and depth):
        return
    name = os.path.basename(argv[0])
    if any(map(_SETS_PATH.match, argv)) and name in ("export", "env"):
        yield _OWN_SETUP
    elif name in _SHELLS:
        operands = argv[argv.index("-c") + 1 :] if "-c" in argv else map(read, argv[1:])
        for command in commands(parse_script(next(filter(None, operands), ""))):
            if any(_SETS_PATH.match(each.text) for each in command.assignments):
                yield _OWN_SETUP
            if not command.bodies:
                yield from _programs(command.argv, read, depth - 1)
    elif name in _WRAPPERS:
        yield list(argv)
        program = (n for n, word in enumerate(argv) if n and re.fullmatch(r"[^\d=-][^=]*", word))
        yield from _programs(argv[next(program, len(argv)) :], read, depth)
    elif argv[0].find("/") > 0 and (first := re.match(r"#!(.+)", read(argv[0]) or "")):
        yield from _programs([*first[1].split(), *argv], read, depth - 1)
    else:
        yield list(argv)


def _program_warning(argv: list[str], recipe: Recipe, read: ReadFile) -> str | None:
    program = argv[0]
    if "/" in program or not (here := shutil.which(program)):
        return None
    there = shutil.which(program, path=SYSTEM_PATH)
    if _PYTHON.fullmatch(program) and "PYTHONPATH" not in recipe.environment:
        needed = findable(here, third_party_imports(argv[1:], read), isolated=False)
        if missing := sorted(needed - findable(there, needed, isolated=True) if there else needed):
            names = ", ".join(missing[:5])
            if here == there:
                return _OWN_FOLDERS.format(program=program, names=names)
            return _warning(f"{program} is {here} here, from which the job imports {names}", here)
    if there or program == "python3":
        return None
    return _warning(f"{quoted(program)} is {here} here", here)


def _warning(cause: str, path: str) -> str:
    return (
        f"{cause}. Workers will not have that environment, as a job gets no PATH from this "
        "machine. Use a 'container'; or, if the workers share that file system, call it by its "
        f'absolute path or set environment: {{PATH: "{os.path.dirname(path)}:/usr/bin:/bin"}}.'
    )
