"""Jinja, sandboxed, and with the arithmetic of psesweep's expressions."""

import math
from collections.abc import Collection, Mapping
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.utils import Namespace

from psesweep.expressions.operations import ARITHMETIC, FUNCTIONS, MAX_TEXT
from psesweep.expressions.values import Word, operand, spelt, text_of
from psesweep.model.spelling import spell

MARK = "\0"
"""Set around each value printed in a command. No value or template holds it."""

_CALLED = "psesweep_function_"
"""Keeps `max(...)` apart from a parameter named `max`."""
_MAX_STEPS = 2_000_000
CONSTANTS = {"pi": math.pi}


_FUNCTIONS = {**FUNCTIONS, "range": range, "dict": dict, "namespace": Namespace}


def functions_among(names: Collection[str]) -> dict[str, Any]:
    """Each template gets only those that it calls, as Jinja copies them for every rendering."""
    return {_CALLED + n: function for n, function in _FUNCTIONS.items() if _CALLED + n in names}


def variables(values: Mapping[str, str]) -> dict[str, Any]:
    """What one rendering sees. Its `range` counts the steps of all its loops, as they nest."""
    remaining = _MAX_STEPS

    def counted_range(*bounds: int) -> range:
        nonlocal remaining
        if (remaining := remaining - len(range(*bounds))) < 0:
            raise OverflowError
        return range(*bounds)

    operands = {name: operand(text) for name, text in values.items()}
    return {**CONSTANTS, **operands, _CALLED + "range": counted_range}


class _Parser(Parser):
    def parse_pow(self) -> nodes.Expr:
        """Jinja's own reads -x**2 as (-x)**2, and a**b**c from the left."""
        signed = self.stream.current.type == "sub"
        base = self.parse_unary()
        if not self.stream.skip_if("pow"):
            return base
        exponent = self.parse_pow()
        if signed and isinstance(base, nodes.Neg):
            return nodes.Neg(nodes.Pow(base.node, exponent), lineno=base.lineno)
        return nodes.Pow(base, exponent, lineno=base.lineno)


class Dialect(SandboxedEnvironment):
    intercepted_binops = frozenset(ARITHMETIC)

    def __init__(self, comment_start: str, mark: str) -> None:
        super().__init__(
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            comment_start_string=comment_start,
            finalize=lambda value: _printed(value, mark),
            optimized=False,
        )
        self.globals.clear()
        del self.filters["random"]  # a job's files must be the same each time they are rendered

    def tree(self, text: str) -> nodes.Template:
        tree = _Parser(self, text).parse()
        tree.set_environment(self)
        macros = {macro.name for macro in tree.find_all(nodes.Macro)}
        for call in tree.find_all(nodes.Call):
            if isinstance(call.node, nodes.Name) and call.node.name in _FUNCTIONS.keys() - macros:
                call.node.name = _CALLED + call.node.name
        return tree

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and type(left) is str:
            return left % right
        if operator == "*" and type(right) in (str, list, tuple):
            left, right = right, left
        if operator == "*" and type(left) in (str, list, tuple):
            if isinstance(right, Word) or len(left) * right > MAX_TEXT:
                raise OverflowError
            return left * right
        return _respelt(ARITHMETIC[operator](left, right))

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:
        return _respelt(super().call(context, function, *arguments, **named))


def _respelt(result: Any) -> Any:
    """It may yet be joined to text with ~, which must not print 0.30000000000000004."""
    return spelt(result, spell(result)) if type(result) is float else result


def _printed(value: Any, mark: str) -> str:
    if isinstance(value, Undefined):
        return str(value)  # raises, unless it is the missing half of `a if condition`
    if callable(value):
        raise TypeError("a function or method is named without being called")
    if isinstance(value, float) and not math.isfinite(value):
        raise OverflowError
    return mark + text_of(value).replace(MARK, "") + mark
