"""A submit file's commands and macros, which HTCondor stores and expands."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Self

from psesweep.backends.condor.bindings import classad, htcondor
from psesweep.model.spelling import quoted
from psesweep.study.submit_file.lines import Line

_OPENING = re.compile(r"\$\$?\w*\(")
_NAMED = re.compile(r"(?<!\$)\$(?!ENV|RANDOM)\w*\(\s*([\w.]+)", re.IGNORECASE)
_NEVER_EMPTY = re.compile(r"\$(INT|REAL|CHOICE|EVAL)\(")
"""These give nothing when they fail."""
_SCRATCH = "psesweep_scratch"


def names_in(text: str) -> list[str]:
    """The macros that a text refers to, in lower case."""
    return [name.lower() for name in _NAMED.findall(text)]


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order, with True for each outermost `$(...)`, `$$(...)` or `$FUNCTION(...)`."""
    while opening := _OPENING.search(text):
        depth, end = 1, opening.end()
        while depth and end < len(text):
            depth += {"(": 1, ")": -1}.get(text[end], 0)
            end += 1
        yield text[: opening.start()], False
        yield text[opening.start() : end], not depth
        text = text[end:]
    yield text, False


def evaluated(text: str, attributes: Mapping[str, float] | None = None) -> float | None:
    """The number that a ClassAd expression gives, if it gives one."""
    ad = classad().ClassAd(dict(attributes or {}))
    try:
        ad[_SCRATCH] = classad().ExprTree(text)
        value = ad.eval(_SCRATCH)
    except classad().ClassAdException:
        return None
    return value if type(value) in (int, float) and math.isfinite(value) else None


class Macros:
    """Names are in lower case, and `+Name` is `my.name`."""

    def __init__(self) -> None:
        self._submit = htcondor().Submit()
        self.texts: dict[str, str] = {}
        self.lines: dict[str, Line] = {}
        self.used: set[str] = set()
        """The names that have been referred to, in this or any copy."""

    def copy(self) -> Self:
        twin = type(self)()
        twin._submit.update(self.texts)
        twin.texts, twin.lines, twin.used = dict(self.texts), dict(self.lines), self.used
        return twin

    def define(self, name: str, text: str, line: Line) -> None:
        name = re.sub(r"^\+", "my.", name.lower())
        self._submit[name] = text
        self.used.update(names_in(text))
        # HTCondor puts the earlier value in place of a macro's own name.
        self.texts[name], self.lines[name] = self._submit[name] if "$" in text else text, line
        if "$" in text and name in self.reached_from(self.texts[name]):  # it would never return
            raise line.error(f"the macro '{name}' is defined by itself. Give one a new name.")

    def update(self, variables: Mapping[str, str], line: Line) -> None:
        for name, text in variables.items():
            self.define(name, text, line)

    def reached_from(self, text: str) -> set[str]:
        found, waiting = set(), names_in(text)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += names_in(self.texts.get(name, ""))
        return found

    def expand(self, text: str, line: Line) -> str:
        if "$" not in text:
            return text
        self.used.update(names_in(text))
        self._submit[_SCRATCH] = f"<{text}>"  # as an empty result would look like a failure
        with suppress(KeyError):
            expanded = str(self._submit.expand(_SCRATCH))[1:-1]
            if expanded or not _NEVER_EMPTY.match(text):
                return expanded
        raise line.error(f"HTCondor cannot expand {quoted(text)}. Check the function's arguments.")

    def holds(self, condition: str, line: Line) -> bool:
        """The condition of an `if` or `elif`."""
        condition = " ".join(self.expand(condition, line).split())
        if asked := re.fullmatch(r"(!?) ?defined ?([\w.]*)", condition, re.IGNORECASE):
            self.used.add(asked[2].lower())
            return bool(self.texts.get(asked[2].lower())) != bool(asked[1])
        try:
            return _SCRATCH in htcondor().Submit(f"if {condition}\n{_SCRATCH} = 1\nendif\n")
        except ValueError:
            raise line.error(
                f"HTCondor cannot tell whether {quoted(condition)} holds. Write true or false."
            ) from None
