"""Tables as the Python API returns them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import overload

from psesweep.model.table import Cell, Table
from psesweep.study.notebook import as_html
from psesweep.tables import records

Row = dict[str, Cell]


class Rows(Sequence[Row]):
    """Flat dicts, the same as a command's JSON, made only when first looked at."""

    def __init__(self, table: Table) -> None:
        self.table = table

    @cached_property
    def _rows(self) -> list[Row]:
        return records(self.table)

    def stream(self) -> Iterator[Row]:
        """The rows, of which a curve's are read one job at a time and not kept."""
        for block in self.table.blocks():
            yield from records(block)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        return self._rows[index]

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self.table)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows | list) and self._rows == list(other)

    def _repr_html_(self) -> str:
        return as_html(self.table)

    def __repr__(self) -> str:
        return f"<{len(self):,} rows: {', '.join(self.table.columns)}>"
