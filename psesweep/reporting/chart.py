"""A drawn chart, with the words that go around it on the page."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup


@dataclass(frozen=True)
class Chart:
    title: str
    svg: Markup
    caption: str = ""
    legend: Sequence[tuple[str, str]] = ()
    """(label, colour)"""
    legend_title: str = ""
    wide: bool = False
    """It takes the page's whole width, not half."""
