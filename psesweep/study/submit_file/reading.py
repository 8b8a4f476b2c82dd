"""Follows a submit file from top to bottom, to the jobs that it would queue."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from psesweep.errors import InputError
from psesweep.model.spelling import quoted
from psesweep.study.submit_file.lines import QUEUE, Line, Note, read_lines
from psesweep.study.submit_file.macros import Macros
from psesweep.study.submit_file.queue import Queue, read_queue

_ASSIGNMENT = re.compile(r"(\+?[\w.]+)\s*=\s*(.*)", re.DOTALL)
_CONDITIONAL = re.compile(r"(if|elif|else|endif)\b(?![\w.]*\s*=(?!=))\s*(.*)", re.IGNORECASE)
_DIRECTIVE = re.compile(r"@?(include|use|warning|error)\b([^:=]*):\s*(.*)", re.IGNORECASE)
_NAMES_FILES = re.compile(r"(?:(?:executable|transfer_input_files)\s*=|queue\s.*from\s)(.*)", re.I)
_DEEPEST_INCLUDE = 20
COUNTERS = {
    **{name: name for name in ("process", "step", "row", "cluster")},
    "procid": "process",
    "itemindex": "row",
    "clusterid": "cluster",
}
"""What each of HTCondor's names counts, unless the file gives that name a meaning of its own."""
CLOCK = {"year": "%Y", "month": "%m", "day": "%d", "submit_time": "%s"}


@dataclass(frozen=True)
class Statement:
    """A `queue` statement, with the commands as they are at that point."""

    line: Line
    macros: Macros
    queue: Queue
    jobs: Sequence[Mapping[str, str]]
    """Each job's variables, by their names in lower case."""


def working_folder(file: Path) -> Path:
    """Where `condor_submit` would be run: here or beside the file, wherever its files are."""
    lists = (found[1] for line in read_lines(file) if (found := _NAMES_FILES.match(line.text)))
    names = [name.strip().partition("$")[0] for text in lists for name in text.split(",")]
    names = [name for name in names if name and not os.path.isabs(name)]
    here, beside = Path.cwd(), file.parent.resolve()
    found_here, found_beside = (sum(os.path.exists(f / n) for n in names) for f in (here, beside))
    return here if found_here and found_here >= found_beside else beside


def read_statements(file: Path, folder: Path, notes: list[Note]) -> list[Statement]:
    macros, statements = Macros(), list[Statement]()
    clock = {name: time.strftime(code) for name, code in CLOCK.items()}
    macros.update({"submit_file": str(file), **clock}, Line(file, 0, ""))
    process, program, last = 0, None, None
    for line in _commands(file, folder, macros, notes, 0):
        if assignment := _ASSIGNMENT.fullmatch(line.text):
            macros.define(assignment[1], assignment[2].strip(), line)
        elif arguments := QUEUE.fullmatch(line.text):
            queue = read_queue(macros.expand(arguments[1] or "", line), line, folder, notes)
            if program != (program := macros.texts.get("executable")):
                process = 0  # another executable begins another cluster
            jobs, last = list(_jobs(queue, process, macros)), dict(macros.lines)
            statements += [Statement(line, macros.copy(), queue, jobs)] if jobs else []
            process += len(jobs)
        else:
            raise line.error(
                f"{quoted(line.text)} is not a submit command. Write name = value, or start a "
                "comment with #. If it continues the line above, end that with a backslash."
            )
    if last is None:
        raise InputError("it has no 'queue' statement. Add one, or give a submit file.", file)
    if not statements:
        cause = f"its 'queue' gives no jobs. Check the list or the pattern, in {folder}."
        raise InputError(cause, file)
    late = (line for name, line in macros.lines.items() if last.get(name) != line)
    notes += [Note(line, "no 'queue' follows, so HTCondor ignores it too.") for line in late]
    return statements


def _jobs(queue: Queue, process: int, macros: Macros) -> Iterator[dict[str, str]]:
    names = [name.lower() for name in queue.names]
    for row, values in queue.rows:
        for step in range(queue.count):
            numbers = {"process": process, "step": step, "row": row, "cluster": 1}
            counters = {n: str(numbers[c]) for n, c in COUNTERS.items() if n not in macros.texts}
            yield counters | dict(zip(names, values, strict=True))
            process += 1


def _commands(
    file: Path, folder: Path, macros: Macros, notes: list[Note], depth: int
) -> Iterator[Line]:
    """The lines that count, with those of included files."""
    for line in _chosen(read_lines(file), macros):
        if not (directive := _DIRECTIVE.fullmatch(line.text)):
            yield line
            continue
        word, options = directive[1].lower(), directive[2].lower().split()
        target = macros.expand(directive[3], line).strip()
        if word == "error":
            raise line.error(f"the file stops itself with {quoted(target)}. See to that first.")
        if word == "include" and (target.endswith("|") or {*options} - {"ifexist"}):
            remedy = "Save its output as a file, and include that."
            notes.append(Note(line, f"psesweep runs no program to translate a file. {remedy}"))
        elif word == "include" and depth == _DEEPEST_INCLUDE:
            raise line.error("the files include each other without end. Remove this line.")
        elif word == "include" and (os.path.exists(folder / target) or not options):
            yield from _commands(folder / target, folder, macros, notes, depth + 1)
        elif word == "use":
            notes.append(Note(line, "it is a template of your site's. Write its commands out."))


def _chosen(lines: Iterator[Line], macros: Macros) -> Iterator[Line]:
    """Without the branches of `if` that are not taken."""
    branches: list[tuple[Line, bool, bool]] = []  # the `if`, is taken now, none may be taken later
    for line in lines:
        if not (conditional := _CONDITIONAL.fullmatch(line.text)):
            if not branches or branches[-1][1]:
                yield line
            continue
        word = conditional[1].lower()
        if word == "if":
            branches.append((line, False, bool(branches) and not branches[-1][1]))
        elif not branches:
            raise line.error(f"this '{word}' has no 'if'. Remove it.")
        opening, _, settled = branches.pop()
        if word != "endif":
            taken = not settled and (word == "else" or macros.holds(conditional[2], line))
            branches.append((opening, taken, settled or taken))
    if branches:
        raise branches[-1][0].error("this 'if' is never closed. Add an 'endif'.")
