"""A submit file as logical lines, each with its place.

HTCondor's own reader gives no line numbers, stops at the first `queue`, and would run the commands
that a file names. So the file is cut up here, and HTCondor sees only values and conditions.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from psesweep.errors import InputError
from psesweep.model.spelling import quoted, visible
from psesweep.tables import read_text

MAX_MIB = 64
QUEUE = re.compile(r"queue(?:\s+(?!\s*=)(.*))?", re.IGNORECASE | re.DOTALL)
_HERE_DOCUMENT = re.compile(r"(\+?[\w.]+)\s*@=\s*(\w+)")


@dataclass(frozen=True)
class Line:
    file: Path
    number: int
    text: str
    items: tuple[str, ...] = ()
    """The lines between the brackets of a `queue` statement."""

    @property
    def shown(self) -> str:
        return visible(" ".join(self.text.split()))

    def error(self, cause: str) -> InputError:
        return InputError(cause, self.file, self.number)


@dataclass(frozen=True)
class Note:
    line: Line
    text: str
    lost: bool = True
    """The sweep does not do what this line asks. Otherwise it does that in another way."""

    def __str__(self) -> str:
        verdict = f"{quoted(self.line.shown)} is not carried over: " if self.lost else ""
        return str(self.line.error(verdict + self.text))


def read_lines(file: Path) -> Iterator[Line]:
    physical = enumerate(read_text(file, MAX_MIB).split("\n"), 1)
    for number, text in joined(physical):
        line = Line(file, number, text)
        if opening := _HERE_DOCUMENT.fullmatch(text):
            body = "\n".join(_up_to(f"@{opening[2]}", physical, line))
            line = replace(line, text=f"{opening[1]} = {body}")
        elif QUEUE.fullmatch(text) and text.count("(") > text.count(")"):
            line = replace(line, items=_up_to(")", joined(physical), line))
        yield line


def joined(
    physical: Iterator[tuple[int, str]], *, comments: bool = True
) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, each with those that a backslash adds to it."""
    for number, first in physical:
        text = first.strip()
        if not text or (comments and text.startswith("#")):
            continue
        while text.endswith("\\"):
            more = next(physical, (0, ""))[1].strip()
            if comments and more.startswith("#"):
                more = "\\" if more.endswith("\\") else ""
            text = text[:-1] + more
        yield number, text.strip()


def _up_to(end: str, lines: Iterator[tuple[int, str]], opening: Line) -> tuple[str, ...]:
    found: list[str] = []
    for _, text in lines:
        if text.strip().startswith(end):
            return tuple(found)
        found.append(text)
    raise opening.error(f"this is never closed. End it with a line that holds only {end}.")
