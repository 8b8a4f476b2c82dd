"""A job's values as the arguments of its function."""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress

from psesweep.model.function import Signature
from psesweep.model.spelling import ListText, as_number

_TRUTHS = {"true": True, "false": False}


def arguments(signature: Signature, values: Mapping[str, str], parameters: Collection[str]) -> str:
    """As JSON. Its text is part of the job's fingerprint."""
    names = signature.names | {
        n for n in parameters if signature.takes_any or n in signature.annotations
    }
    given = {n: _typed(values[n], signature.annotations.get(n, "")) for n in names if n in values}
    return json.dumps(given, sort_keys=True)


def _typed(text: str, annotation: str) -> object:
    """As in an expression, unless the argument is declared as text or as a float."""
    annotation = annotation.removesuffix(" | None")
    if isinstance(text, ListText):
        of_items = annotation.partition("[")[2].removesuffix("]").removesuffix(", ...")
        return [_typed(item, of_items) for item in text.items]
    if annotation == "str":
        return text
    if annotation == "float":
        with suppress(ValueError):
            return float(text)
    number = as_number(text)
    return _TRUTHS.get(text.lower(), text) if number is None else number
