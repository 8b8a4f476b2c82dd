"""The entries of the sweep file's `results`. The docstrings here are what editors show."""

# ruff: noqa: RUF012 - pydantic copies the defaults

from typing import Annotated, Any

from psesweep.sweep.document import Text
from psesweep.sweep.fields import Key, Section, Several, Shorthand, Words


class ResultFile(Section):
    """A file from which to read a job's results."""

    file: Words | None = None
    """The default is the job's standard output."""
    patterns: dict[Key, Words] = {}
    """For each column, a regular expression with one group. The last match counts."""


def _result_file(node: Any) -> Any:
    return {Text.at("file", node.file, node.line): node} if isinstance(node, Text) else node


Results = Several[Annotated[ResultFile, Shorthand(_result_file, {"type": "string"})]]
