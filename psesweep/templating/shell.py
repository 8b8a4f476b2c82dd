"""A command for /bin/sh in which every value arrives as exact text.

Values are bound to shell variables above the command. The shell never parses what a variable
holds, so even where the quoting around one is misjudged, a value cannot run as code.
"""

import re
import shlex
from collections.abc import Mapping

from psesweep.model.spelling import as_number, quoted
from psesweep.templating.dialect import MARK, Dialect
from psesweep.templating.quoting import Quoting, Slot, find_slots
from psesweep.templating.text import Template, weave

_PLAIN_WORD = re.compile(r"[A-Za-z0-9_./+-]+")
_RESERVED = re.compile(
    "case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then|time|until|while"
)
_REFERENCE = {
    Quoting.BARE: '"${%s}"',
    Quoting.SINGLE: "'\"${%s}\"'",
    Quoting.DOUBLE: "${%s}",
}


class ShellTemplate(Template):
    # No Jinja comments, as the shell's ${#name} would open one.
    _dialect = Dialect(comment_start=MARK, mark=MARK)

    def render(self, values: Mapping[str, str]) -> str:
        """A self-contained script for `/bin/sh -c`."""
        literals, texts = self._pieces(values)
        try:
            literals, slots = find_slots(literals)
        except RecursionError:
            raise self.source.error("the command is nested too deeply.") from None
        variables: dict[str, str] = {}
        fillings = [self._fill(*pair, variables) for pair in zip(slots, texts, strict=True)]
        bindings = [f"{name}={shlex.quote(text)}\n" for text, name in variables.items()]
        return "".join(bindings) + weave(literals, fillings)

    def _fill(self, slot: Slot, text: str, variables: dict[str, str]) -> str:
        if slot.quoting is Quoting.ARITHMETIC:
            return self._whole_number(text)
        if (
            slot.takes_words
            and _PLAIN_WORD.fullmatch(text)
            and not _RESERVED.fullmatch(text)
            and text not in slot.delimiter
        ):
            return text
        name = variables.setdefault(text, f"psesweep_{len(variables) + 1}")
        return _REFERENCE[slot.quoting] % name

    def _whole_number(self, text: str) -> str:
        """Arithmetic is the one place where a shell does evaluate a variable's text."""
        if not isinstance(as_number(text), int):
            raise self.source.error(
                f"the shell's $((...)) takes whole numbers only, but would get {quoted(text)}. "
                "Do the sum inside the braces instead, as in {{ x * 2 }}."
            )
        return text if text.isdigit() else f"({text})"
