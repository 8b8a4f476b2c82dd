"""How a study looks in a notebook."""

import sys
from collections.abc import Callable
from html import escape

from psesweep.model.status import Status
from psesweep.model.table import Table
from psesweep.model.wording import counted, duration

_ROWS_SHOWN = 20


def progress_display() -> Callable[[Status], None]:
    """A line that is updated in place. Outside a notebook it does nothing."""
    ipython = sys.modules.get("IPython")
    if not (ipython and hasattr(ipython.get_ipython(), "kernel")):
        return lambda status: None
    handle = ipython.display.DisplayHandle()
    handle.display({"text/plain": ""}, raw=True)

    def show(status: Status) -> None:
        done, total = status.counts["done"], sum(status.counts.values())
        words = ", ".join(f"{count:,} {name}" for name, count in status.counts.items() if count)
        words += f"; about {duration(status.eta_seconds)} left" if status.eta_seconds else ""
        words += f"; best {status.best.value:.6g}" if status.best else ""
        bar = f'<progress value="{done}" max="{max(total, 1)}"></progress> {escape(words)}'
        handle.update({"text/plain": words, "text/html": bar}, raw=True)

    return show


def as_html(table: Table) -> str:
    def row(tag: str, cells: list[object]) -> str:
        texts = ("" if c is None else f"{c:.6g}" if isinstance(c, float) else str(c) for c in cells)
        return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"

    names = [name for name in table.columns if name != "folder" or name in table.spelt]
    shown = range(min(len(table), _ROWS_SHOWN))
    body = "".join(row("td", [table.columns[name][at] for name in names]) for at in shown)
    head = row("th", [*names])
    count = counted(len(table), "row")
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table><p>{count}</p>"
