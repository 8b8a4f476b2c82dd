"""Finds a table's separator and its header, which a title may precede."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from psesweep.model.spelling import name_key

_SEPARATORS = "\t;,"
_LINE = re.compile(r".*\n|.+")
_ROWS_LOOKED_AT = 100
_CHARACTERS_LOOKED_AT = 2**20

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


@dataclass(frozen=True)
class Layout:
    separator: str
    header_line: int
    titled: bool
    certain: bool
    """The header has an expected name, and no row above it could be a header too."""


class MalformedRowError(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def split_rows(text: str, separator: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not blank."""
    # Not a StringIO, which would copy the text at four bytes a character.
    lines = (line[0] for line in islice(_LINE.finditer(text), first_line - 1, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = first_line + reader.line_num
    except csv.Error:
        raise MalformedRowError(line) from None


def header_name(cell: str) -> str:
    """Without padding, or the `# ` that numpy and gnuplot put before a header."""
    return cell.strip().removeprefix("# ").strip()


def find_layout(text: str, expected: Collection[str]) -> Layout:
    declared = re.match(r'"?sep=(.)"?\W*\n', text)
    keys = {name_key(name) for name in expected}
    candidates = []
    for separator in declared[1] if declared else _SEPARATORS:
        rows: list[Row] = []
        with suppress(MalformedRowError):
            found = split_rows(text[:_CHARACTERS_LOOKED_AT], separator, 2 if declared else 1)
            rows += islice(found, _ROWS_LOOKED_AT)
        if rows:
            candidates.append(_judge(rows, separator, keys))
    if not candidates:
        return Layout(",", 1, titled=False, certain=False)
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _judge(rows: list[Row], separator: str, keys: set[str]) -> tuple[tuple[float, ...], Layout]:
    """The likeliest header under this separator, and how well the table then holds together."""
    matches = [len(keys & {name_key(header_name(c)) for c in cells}) for _, cells in rows]
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    if any(matches):
        place = max(range(len(rows)), key=lambda row: (matches[row], filled[row] > 1))
    else:
        place = _first_full_row(rows, filled)
    line, header = rows[place]
    regular = sum(len(cells) == len(header) for _, cells in rows[place:]) / len(rows[place:])
    # A header of one cell shows no separator, and is read as comma-separated.
    split = len(header) > 1
    score = matches[place], split, regular if split else separator == ",", -line, len(header)
    certain = any(matches) and all(count < filled[place] for count in filled[:place])
    return score, Layout(separator, line, place > 0, certain)


def _first_full_row(rows: list[Row], filled: list[int]) -> int:
    """A title has fewer cells than the table, or is padded to its width with empty ones."""
    widths = Counter(len(cells) for _, cells in rows[len(rows) // 2 :])
    width = max(widths, key=lambda count: (widths[count], count))
    fullest = min(width, max(filled))
    enough = fullest - 1 if fullest > 2 else fullest  # an index column has no name
    full = (r for r, (_, cells) in enumerate(rows) if filled[r] >= enough and len(cells) >= fullest)
    return next(full, 0)
