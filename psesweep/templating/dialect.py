"""Jinja, sandboxed, and with the arithmetic of psesweep's expressions."""

import math
from collections.abc import Callable
from typing import Any

from jinja2 import StrictUndefined, Undefined, nodes
from jinja2.parser import Parser
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment, safe_range
from jinja2.utils import Namespace

from psesweep.expressions.operations import ARITHMETIC, FUNCTIONS, MAX_TEXT
from psesweep.expressions.values import Word, spelt, text_of
from psesweep.model.spelling import spell

MARK = "\0"
"""Set around each printed value. No value or template holds it."""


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

    def __init__(self, comment_start: str) -> None:
        super().__init__(
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            comment_start_string=comment_start,
            finalize=_marked,
            optimized=False,
        )
        self.functions: dict[str, Callable[..., Any]] = {
            **FUNCTIONS,
            "range": safe_range,
            "dict": dict,
            "namespace": Namespace,
        }
        self.globals.clear()

    def tree(self, text: str) -> nodes.Template:
        tree = _Parser(self, text).parse()
        tree.set_environment(self)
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
        result = ARITHMETIC[operator](left, right)
        # It may yet be joined to text with ~, which must not print 0.30000000000000004.
        return spelt(result, spell(result)) if isinstance(result, float) else result


def _marked(value: Any) -> str:
    if isinstance(value, Undefined):
        return str(value)  # raises, unless it is the missing half of `a if condition`
    if callable(value):
        raise TypeError("a function or method is named without being called")
    if isinstance(value, float) and not math.isfinite(value):
        raise OverflowError
    return MARK + text_of(value).replace(MARK, "") + MARK
