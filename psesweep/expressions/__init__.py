"""Safe arithmetic and conditions over a job's values, in Python's syntax."""

from psesweep.expressions.expression import Expression, select
from psesweep.expressions.syntax import mentioned_names

__all__ = ["Expression", "mentioned_names", "select"]
