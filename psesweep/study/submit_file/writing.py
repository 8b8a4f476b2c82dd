"""A translation as YAML, in which the user's text stays text."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import yaml

from psesweep.study.submit_file.program import JINJA_OPENING, WORDS

_TOKEN = re.compile(f"\0([0-9]+)\0({WORDS})?|{JINJA_OPENING.pattern}")
_NEEDS_NO_QUOTES = re.compile(r"(?!(null|none)$)[A-Za-z0-9_./+:-]+", re.IGNORECASE)
_CLASSAD_WORD = re.compile(r'"((?!(true|false|undefined)")[a-z_][\w. -]*)"', re.I | re.ASCII)
_WIDTH = 100


def as_jinja(template: str, name: Callable[[int], str]) -> str:
    """`name` is that of a column."""

    def spelt(token: re.Match[str]) -> str:
        if token[1] is None:
            return '{{ "{" }}'
        return f"{{{{ {name(int(token[1]))}{' | words' * bool(token[2])} }}}}"

    return _TOKEN.sub(spelt, template)


def as_yaml(keys: Mapping[str, Any]) -> str:
    """Each key on one line, if it fits."""
    return "".join(_entry(key, value) for key, value in keys.items())


def _entry(key: str, value: Any) -> str:
    short = _dumped(key, value, flow=key not in ("condor", "parameters"))
    if len(short) <= _WIDTH or key == "parameters":
        return short
    return _dumped(key, value, flow=False)


def _dumped(key: str, value: Any, flow: bool) -> str:
    root = yaml.MappingNode(_tag("map"), [(_text(key), _node(value, key, flow))], flow_style=False)
    width = _WIDTH - 10 if key == "parameters" else 2**30
    # This dumper quotes no number, as a sweep file reads every value as text.
    return yaml.serialize(root, Dumper=yaml.BaseDumper, width=width, allow_unicode=True)


def _node(value: Any, key: str, flow: bool = True) -> yaml.Node:
    if isinstance(value, dict):
        pairs = [
            (_text(name), _node(item, "+" if name.startswith("+") else key))
            for name, item in value.items()
        ]
        return yaml.MappingNode(_tag("map"), pairs, flow_style=flow)
    if isinstance(value, list | tuple):
        return yaml.SequenceNode(_tag("seq"), [_node(item, key) for item in value], flow_style=flow)
    if key == "+" and (word := _CLASSAD_WORD.fullmatch(value)):
        return _text(word[1], '"')
    # Quotes tell a sweep that `null`, `1 2` or `f(` is meant as it stands.
    is_free_text = key in ("command", "condor", "+") and value.lower() not in ("null", "~")
    return _text(value, None if is_free_text or _NEEDS_NO_QUOTES.fullmatch(value) else "'")


def _text(value: str, style: str | None = None) -> yaml.ScalarNode:
    return yaml.ScalarNode(_tag("str"), value, style=style)


def _tag(kind: str) -> str:
    return f"tag:yaml.org,2002:{kind}"
