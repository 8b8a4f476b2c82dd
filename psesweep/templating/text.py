"""A template as literal pieces with values between them."""

import traceback
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import ClassVar

import jinja2
from jinja2 import meta, nodes

from psesweep.errors import InputError
from psesweep.expressions.operations import FAILURES, explain
from psesweep.expressions.values import operand
from psesweep.model.spelling import quoted, suggestion
from psesweep.model.sweep import Source
from psesweep.templating.dialect import MARK, Dialect

_MAX_RENDERED = 64 * 2**20
_OTHER_FILES = (
    nodes.Include,
    nodes.Import,
    nodes.FromImport,
    nodes.Extends,
)


class Template(ABC):
    """Every fault is an InputError with the file and line."""

    _dialect: ClassVar[Dialect]

    def __init__(self, source: Source) -> None:
        self.source = source
        if MARK in source.text:
            raise source.error("a template cannot hold a NUL character.")
        try:
            self._tree = self._dialect.tree(source.text)
            self._plain = _plain_pieces(self._tree)
            self.names = frozenset(self._plain[1] if self._plain else self._free_names())
        except jinja2.TemplateSyntaxError as error:
            raise self._error(
                f"the template cannot be read: {str(error.message).rstrip('.')}. To keep "
                "{{, {% or {# as they are, put them between {% raw %} and {% endraw %}.",
                error.lineno,
            ) from None
        except (RecursionError, SyntaxError):
            raise source.error("the template is nested too deeply.") from None

    @abstractmethod
    def render(self, values: Mapping[str, str]) -> str: ...

    def check(self, known: Collection[str]) -> None:
        """Refuse the first name that is not among `known`."""
        for node in self._tree.find_all(nodes.Name):
            if node.name in self.names and node.name not in known:
                cause = f"the name '{node.name}' is unknown. {suggestion(node.name, known)}"
                raise self._error(cause, node.lineno)

    def _pieces(self, values: Mapping[str, str]) -> tuple[tuple[str, ...], list[str]]:
        """The template's own text, and the printed values that go between its pieces."""
        try:
            if self._plain:
                return self._plain[0], [values[name] for name in self._plain[1]]
            operands = {name: operand(values[name]) for name in self.names}
        except KeyError:
            self.check(values)
            raise
        parts = self._run(operands).split(MARK)
        if len(parts) % 2 == 0:
            raise self.source.error("a {% filter %} block cuts a value in two.")
        return tuple(parts[::2]), parts[1::2]

    def _run(self, operands: Mapping[str, object]) -> str:
        parts, size = [], 0
        try:
            for part in self._compiled.generate(operands):
                parts.append(part)
                if (size := size + len(part)) > _MAX_RENDERED:
                    raise OverflowError
        except (jinja2.TemplateError, RecursionError, MemoryError, *FAILURES) as failure:
            frames = traceback.extract_tb(failure.__traceback__)
            line = next((f.lineno for f in reversed(frames) if f.filename == "<template>"), None)
            given = ", ".join(f"{n} = {quoted(str(operands[n]))}" for n in sorted(operands))
            where = f" for {given}" if given else ""
            cause = f"cannot fill in the template{where}: {explain(failure)}."
            raise self._error(cause, line or 1) from None
        return "".join(parts)

    @cached_property
    def _compiled(self) -> jinja2.Template:
        return self._dialect.from_string(self._tree, self._dialect.functions)

    def _free_names(self) -> set[str]:
        for statement in self._tree.find_all(nodes.Stmt):
            if isinstance(statement, _OTHER_FILES):
                raise self._error("a template cannot include another file.", statement.lineno)
        called = {
            call.node.name
            for call in self._tree.find_all(nodes.Call)
            if isinstance(call.node, nodes.Name) and call.node.name in self._dialect.functions
        }
        names = meta.find_undeclared_variables(self._tree) - called
        self._compiled  # noqa: B018 - compiling now reports an unknown filter before any job runs
        return names

    def _error(self, cause: str, line: int) -> InputError:
        first = self.source.line
        return InputError(cause, self.source.file, (first or 1) + line - 1)


class TextTemplate(Template):
    _dialect = Dialect(comment_start="{#")

    def render(self, values: Mapping[str, str]) -> str:
        return weave(*self._pieces(values))


def weave(literals: tuple[str, ...], fillings: list[str]) -> str:
    parts = [""] * (len(literals) + len(fillings))
    parts[::2], parts[1::2] = literals, fillings
    return "".join(parts)


def _plain_pieces(tree: nodes.Template) -> tuple[tuple[str, ...], list[str]] | None:
    """The pieces and names of a template that needs no Jinja, as it only has `{{ name }}`."""
    literals, names = [""], []
    for statement in tree.body:
        if not isinstance(statement, nodes.Output):
            return None
        for node in statement.nodes:
            if isinstance(node, nodes.TemplateData):
                literals[-1] += node.data
            elif isinstance(node, nodes.Name):
                names.append(node.name)
                literals.append("")
            else:
                return None
    return tuple(literals), names
