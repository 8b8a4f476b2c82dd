"""The one shape in which rows leave psesweep."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

Cell = str | int | float | bool | None


@dataclass(frozen=True)
class Table:
    """Named columns of equal length."""

    columns: Mapping[str, Sequence[Cell]]
    spelt: frozenset[str] = frozenset()
    """Columns of parameter text. Typed formats make numbers of one where that loses nothing."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def blocks(self) -> Iterator["Table"]:
        """Its rows a part at a time, for a writer that need not hold them all."""
        return self.columns.read() if isinstance(self.columns, Blocks) else iter([self])


class Blocks(Mapping[str, Sequence[Cell]]):
    """Columns that may be too long to hold. They are put together only if one is looked at."""

    def __init__(self, names: Sequence[str], read: Callable[[], Iterator[Table]]) -> None:
        """Each call of `read` starts again, and each block has these columns in this order."""
        self._names = names
        self.read = read

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: str) -> Sequence[Cell]:
        return self._whole[name]

    @cached_property
    def _whole(self) -> dict[str, list[Cell]]:
        whole: dict[str, list[Cell]] = {name: [] for name in self._names}
        for block in self.read():
            for name, cells in whole.items():
                cells += block.columns[name]
        return whole
