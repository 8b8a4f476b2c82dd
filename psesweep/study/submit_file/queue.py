"""The items of a `queue` statement.

The bindings' `itemdata` ignores slices, fails on a blank line, and in 24.0 cuts rows into single
characters. These rules are those of `condor_submit`, against which the tests check them.
"""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from psesweep.model.limits import MAX_JOBS
from psesweep.model.spelling import quoted
from psesweep.study.submit_file.lines import MAX_MIB, Line, Note, joined
from psesweep.study.submit_file.macros import evaluated
from psesweep.tables import read_text

_STATEMENT = re.compile(
    r"(?P<head>.*?)(?<![^\s,])(?P<kind>in|from|matching)(?![^\s(\[])\s*"
    r"(?:(?P<option>files|dirs|any|table)(?![^\s(\[])\s*)?"
    r"(?:\[(?P<slice>\s*-?\d*\s*(?::\s*-?\d*\s*){0,2})\](?![^\s(])\s*)?(?P<rest>.*)",
    re.IGNORECASE | re.DOTALL,
)
_HEAD = re.compile(r"(?P<count>.*?)(?P<names>(?<!\S)[A-Za-z_][\w.,\s]*)?", re.DOTALL)
_OPTIONS = {"in": (), "from": ("table",), "matching": ("files", "dirs", "any")}
_SEPARATOR = re.compile(r"[,\s]\s*")
_COMMA_OUTSIDE_QUOTES = re.compile(r'\s*,\s*(?=(?:[^"]*"[^"]*")*[^"]*$)')


@dataclass(frozen=True)
class Queue:
    count: int
    """Jobs for each row."""
    names: Sequence[str]
    rows: Sequence[tuple[int, Sequence[str]]]
    """Each with its place before any slice, and a value for each name."""
    pattern: str | None = None
    """That of a `matching` with just one."""


def read_queue(text: str, line: Line, folder: Path, notes: list[Note]) -> Queue:
    """`text` is what follows the word `queue`, with its macros expanded."""
    if not (parts := _STATEMENT.fullmatch(text)):
        return Queue(_count(text, line), (), [(0, ())])
    head = _HEAD.fullmatch(parts["head"].strip())
    assert head
    kind, option, rest = parts["kind"].lower(), (parts["option"] or "").lower(), parts["rest"]
    if option and option not in _OPTIONS[kind]:
        option, rest = "", text[parts.start("option") :]
    names = _words(head["names"] or "")
    inline = rest.startswith("(")
    listed = [rest[1:].removesuffix(")").strip(), *line.items] if inline else [rest]
    if kind == "from":
        items = list(filter(None, listed)) if inline else _file_items(rest, line, folder, notes)
    else:
        items = _words(" ".join(listed))
    pattern = items[0] if kind == "matching" and len(items) == 1 else None
    if kind == "matching":
        items = _matches(items, option, folder)
    separator = _COMMA_OUTSIDE_QUOTES if option == "table" else _SEPARATOR
    if option == "table" and items:
        header, *items = items
        names = separator.split(header)
    names = names or ["Item"]
    places = range(len(items))[_slice(parts["slice"], line)]
    rows = [(place, _fields(items[place], len(names), separator)) for place in places]
    if not rows:
        notes.append(Note(line, f"it gives no jobs, with paths starting at {folder}."))
    count = _count(head["count"], line)
    if count * len(rows) > MAX_JOBS:
        raise line.error(f"this is more than {MAX_JOBS:,} jobs. Split it.")
    return Queue(count, names, rows, pattern)


def _count(text: str, line: Line) -> int:
    count = evaluated(text.strip() or "1")
    if count is None or count != int(count) or not 0 <= count <= MAX_JOBS:
        raise line.error(
            f"{quoted(text.strip())} is not a number of jobs up to {MAX_JOBS:,}. "
            "Write 'queue 10' or 'queue name from list.txt', with no comment after it."
        )
    return int(count)


def _slice(text: str | None, line: Line) -> slice:
    bounds = (int(part) if part.strip("- \t") else None for part in (text or "").split(":"))
    start, stop, step, *_ = *bounds, None, None
    if step is not None and step < 1:
        raise line.error("the step of a slice must be above 0. Write [start:end:step].")
    return slice(start, stop, step)


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _fields(item: str, count: int, separator: re.Pattern[str]) -> list[str]:
    """The last name takes the rest of the row."""
    fields = separator.split(item, count - 1) if count > 1 else [item]
    return fields + [""] * (count - len(fields))


def _file_items(name: str, line: Line, folder: Path, notes: list[Note]) -> list[str]:
    if name.endswith("|") or name in ("", "-"):
        raise line.error(
            "the jobs come from a program, and psesweep runs none to translate a file. Save its "
            "output as a file, and write that file's name after 'from'."
        )
    if not os.path.exists(folder / name):
        raise line.error(f"the list {folder / name} does not exist. Make it, or correct its name.")
    physical = read_text(folder / name, MAX_MIB).removesuffix("\n").split("\n")
    items = [text for _, text in joined(enumerate(physical), comments=False)]
    if items and not all(map(str.strip, physical)):
        notes.append(Note(line, "the list's blank lines give no jobs.", lost=False))
    if remark := next((item for item in items if item.startswith("#")), None):
        cause = f"as under condor_submit, the row {quoted(remark)} is a job, and no comment."
        notes.append(Note(line, cause, lost=False))
    return items


def _matches(patterns: Sequence[str], option: str, folder: Path) -> list[str]:
    """HTCondor ends a folder's name with a slash."""
    found = (name for pattern in patterns for name in sorted(glob.glob(pattern, root_dir=folder)))
    marked = dict.fromkeys(name + "/" * (folder / name).is_dir() for name in found)
    unwanted = {"files": True, "dirs": False}.get(option)
    return [name for name in marked if name.endswith("/") is not unwanted]
