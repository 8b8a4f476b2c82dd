"""What each job of a submit file gets, and the templates that say so in few words.

A template here is text in which a placeholder stands for a column: a value for each job. Whatever
is made from a template is compared with what each job really gets. If they differ, that becomes a
column of its own, so a short form is used only where it is exact.
"""

import keyword
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from psesweep.study.submit_file.lines import Line, Note
from psesweep.study.submit_file.macros import names_in, pieces
from psesweep.study.submit_file.reading import CLOCK, COUNTERS, Statement

T = TypeVar("T")
Value = str | tuple[str, ...]

PLACEHOLDER = re.compile("\0([0-9]+)\0")
"""No file that is read holds a NUL."""
_PLAIN = re.compile(r"\$\(([\w.]+)(:.*)?\)", re.DOTALL)
_REQUEST = re.compile(
    r"\$\(request_?(cpus|gpus|memory)\)|\$\$\(\[?\s*(?:my\.|target\.)?(?:request)?(cpus|memory)\s*\]?\)"
)
_NOT_NAMES = {"true", "false", "none", "null", "inf", "range", "self"}


@dataclass(frozen=True)
class Column:
    name: str
    values: Sequence[Value]
    is_parameter: bool = True
    """Otherwise psesweep gives each job that name by itself."""


class SubmittedJobs:
    """Commands are named in lower case, and the first of several spellings that is set counts."""

    def __init__(self, statements: Sequence[Statement], folder: Path, notes: list[Note]) -> None:
        self.statements, self.folder, self.notes = statements, folder, notes
        self.count = sum(len(statement.jobs) for statement in statements)
        self.columns: list[Column] = []
        self.seen: set[str] = set()
        """The commands that have been asked for."""
        self.lines: dict[str, Line] = {}
        self._references: dict[str, str] = {}
        spelt = {name.lower(): name for each in statements for name in each.queue.names}
        for each in statements:
            self.lines |= {name: line for name, line in each.macros.lines.items() if line.number}
            self.lines |= {name.lower(): each.line for name in each.queue.names}
        self._definitions = [dict(each.macros.texts) for each in statements]
        self._variables = {*spelt, *(COUNTERS.keys() - self.lines.keys())}
        self.counters: dict[str, str] = {}
        """The placeholders of `process`, `step`, `row` and `cluster`, if they have been used."""
        for name in spelt:
            values = self._expanded(f"$({name})", self.lines[name])
            self._references[f"$({name})"] = self.column(spelt[name], values) if any(values) else ""
        self.items = list(range(len(self.columns)))
        """The columns that `queue` names."""

    def find(self, *names: str) -> str | None:
        self.seen.update(names)
        is_set = (n for n in names if n in self.lines and self._is_set(n))
        return next(is_set, None)

    def template(self, *names: str, requests: bool = False) -> str:
        """With `requests`, it may use `{{ cpus }}` and its like."""
        name = self.find(*names)
        return self._macro(name, self.lines[name], requests).strip() if name else ""

    def constant(self, *names: str) -> str:
        """Of a command that a sweep cannot vary."""
        first, *others = self.values(self.template(*names))
        if any(other != first for other in others):
            self.note(names, f"it differs from job to job, and all now have the first's: {first}.")
        return first

    def flag(self, name: str, default: bool) -> bool:
        return (self.constant(name).lower() or str(default).lower())[0] in "ty1"

    def note(self, names: Sequence[str], text: str, *, lost: bool = True) -> None:
        self.notes.append(Note(self.lines[self.find(*names) or names[0]], text, lost))

    def values(self, template: str) -> list[str]:
        parts = PLACEHOLDER.split(template)
        columns = (
            self.columns[int(part)].values if place % 2 else [part] * self.count
            for place, part in enumerate(parts)
        )
        return ["".join(map(str, texts)).strip("\n") for texts in zip(*columns, strict=True)]

    def each(self, names: Sequence[str], template: str, parse: Callable[[str], T]) -> list[T]:
        """Every job's value, parsed. `parse` raises ValueError with a remedy."""
        try:
            return [parse(value.strip()) for value in self.values(template)]
        except ValueError as error:
            raise self.lines[self.find(*names) or names[0]].error(str(error)) from None

    def column(self, name: str, values: Sequence[Value], *, is_parameter: bool = True) -> str:
        """Its placeholder."""
        name = re.sub(r"\W+", "_", name).strip("_")
        if not name.isidentifier() or keyword.iskeyword(name) or name.lower() in _NOT_NAMES:
            name = f"p_{name}"
        free, number = name, 1
        while is_parameter and self.has_column(free):
            free = f"{name}_{(number := number + 1)}"
        self.columns.append(Column(free, values, is_parameter))
        return f"\0{len(self.columns) - 1}\0"

    def has_column(self, name: str) -> bool:
        return any(column.name.lower() == name.lower() for column in self.columns)

    def fit(self, name: str, wanted: Sequence[str], *guesses: str) -> str:
        """A template that gives each job what it wants: a guess, a constant or a new column."""
        for guess in (*guesses, wanted[0]):
            if self.values(guess) == list(wanted):
                return guess
        return self.column(name, wanted)

    def fit_all(
        self, name: str, wanted: Sequence[Sequence[str]], guesses: Sequence[str]
    ) -> list[str]:
        """As `fit`, for lists of one length."""
        places = enumerate(zip(*wanted, strict=True), 1)
        return [self.fit(f"{name}_{n}", values, *guesses[n - 1 : n]) for n, values in places]

    def _variable(self, name: str, line: Line) -> str:
        if name in self.lines:
            return self._references[f"$({name})"]
        if (counter := COUNTERS[name]) not in self.counters:
            self.counters[counter] = self.column(counter, self._expanded(f"$({name})", line))
        return self.counters[counter]

    def _is_set(self, name: str) -> bool:
        return name in self._variables or any(each.get(name) for each in self._definitions)

    def _macro(self, name: str, line: Line, requests: bool) -> str:
        if name in self._variables:
            return self._variable(name, line)
        texts = {each.get(name) for each in self._definitions}
        if len(texts) > 1:
            return self._reference(f"$({name})", line)
        return "".join(self._pieces(texts.pop() or "", self.lines.get(name, line), requests))

    def _pieces(self, text: str, line: Line, requests: bool) -> Iterator[str]:
        for piece, is_reference in pieces(text):
            plain = _PLAIN.fullmatch(piece)
            name = plain[1].lower() if plain else ""
            if not is_reference:
                yield piece
            elif requests and (request := self._request(piece, line)):
                yield request
            elif plain and self._is_set(name) and not (plain[2] and self._is_ever_empty(name)):
                self._remark(piece, line)
                yield self._macro(name, line, requests)
            else:
                yield self._reference(piece, line)

    def _is_ever_empty(self, name: str) -> bool:
        return not all(self._expanded(f"$({name})", self.statements[0].line))

    def _request(self, text: str, line: Line) -> str | None:
        if not (found := _REQUEST.fullmatch(text.lower())):
            return None
        name, values = found[1] or found[2], self._expanded(text, line)
        is_exact = all(map(str.isdigit, values)) or found[2]
        is_known = name == "cpus" or self._is_set(f"request_{name}")
        is_free = not any(each.is_parameter and each.name == name for each in self.columns)
        if is_exact and is_known and is_free:
            return self.column(name, values, is_parameter=False)
        return None

    def _reference(self, text: str, line: Line) -> str:
        self._remark(text, line)
        if text not in self._references:
            function, _, arguments = text[1:].partition("(")
            name = f"{re.split('[,:)]', arguments)[0]}_{function}".lower()
            self._references[text] = self.fit(name, self._expanded(text, line))
        return self._references[text]

    def _remark(self, text: str, line: Line) -> None:
        """On what does not mean in a sweep what it meant at each `condor_submit`."""
        if re.search(r"\$(ENV|RANDOM_\w+)\(", text) or CLOCK.keys() & names_in(text):
            cause = f"the sweep holds the value that {text} has now."
            self.notes.append(Note(line, cause, lost=False))
        elif (
            (plain := _PLAIN.fullmatch(text))
            and not (plain[2] or plain[1].lower() in {*self.lines, *self._variables})
            and not self.statements[0].macros.expand(text, line)
        ):
            cause = f"{text} is empty, as the file does not define it. If condor_submit's"
            cause += " command line or a DAG does, define it in the file and translate again."
            self.notes.append(Note(line, cause, lost=False))

    def _expanded(self, text: str, line: Line) -> list[str]:
        values = []
        for statement in self.statements:
            macros = statement.macros
            for job in statement.jobs:
                macros.update(job, statement.line)
                values.append(macros.expand(text, line))
        return values
