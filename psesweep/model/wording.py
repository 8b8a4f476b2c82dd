"""Quantities in words, the same in every message, view and report."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

Notify = Callable[[str], None]
"""Takes a message for the user."""
OVERRULE = "To submit all the same, use --skip-checks."


_UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


def duration(seconds: float) -> str:
    """At most two units: `0.25 s`, `42 s`, `3 min 20 s`, `2 d 5 h`."""
    if seconds < 9.95:
        return f"{max(seconds, 0):.2g} s"
    for (large, large_size), (small, small_size) in pairwise(_UNITS):
        if seconds >= large_size - small_size / 2:
            whole, rest = divmod(int(seconds / small_size + 0.5), large_size // small_size)
            return f"{whole:,} {large} {rest} {small}" if rest else f"{whole:,} {large}"
    return f"{seconds:.0f} s"


def size(mib: float) -> str:
    """`0.4 MB`, `512 MB`, `1.5 GB`."""
    for unit, scale in (("TB", 2**20), ("GB", 2**10)):
        if mib >= scale:
            return f"{mib / scale:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{mib:,.0f} MB" if mib >= 9.95 else f"{mib:.1f}".removesuffix(".0") + " MB"


def counted(number: int, noun: str) -> str:
    """`1 job`, `1,200 jobs`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shown(path: Path) -> str:
    """Short, where it lies below the current folder."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
