"""The one shape in which rows leave psesweep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Cell = str | int | float | bool | None


@dataclass(frozen=True)
class Table:
    """Named columns of equal length."""

    columns: Mapping[str, Sequence[Cell]]
    spelt: frozenset[str] = frozenset()
    """Columns of parameter text. Typed formats make numbers of one where that loses nothing."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))
