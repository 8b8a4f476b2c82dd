"""HTCondor's two syntaxes for `arguments` and `environment`. The newer is in double quotes."""

import re

_WORD = re.compile(r"(?:'(?:[^']|'')*+'|[^ \t\r\n'])+")
_QUOTED = re.compile(r"'((?:[^']|'')*+)'")
_DELIMITERS = "!#$%&*+,-/:;<>?@^`|~"


def split_arguments(text: str) -> list[str]:
    if text.startswith('"'):
        return _new_syntax(text)
    if '"' in text.replace('\\"', ""):
        raise ValueError('HTCondor refuses this double quote. Write it as \\".')
    return re.findall(r"[^ \t\r\n]+", text.replace('\\"', '"'))


def split_environment(text: str) -> dict[str, str]:
    if text.startswith('"'):
        entries = _new_syntax(text)
    else:
        delimiter = text[0] if text and text[0] in _DELIMITERS else ";"
        entries = [entry.lstrip() for entry in text.split(delimiter) if entry.strip()]
    if not all("=" in entry for entry in entries):
        raise ValueError("a variable has no value. Write environment = \"A=1 B='two words'\".")
    return {name: value for name, _, value in (entry.partition("=") for entry in entries)}


def _new_syntax(text: str) -> list[str]:
    if not (inner := re.fullmatch(r'"((?:[^"]|"")*+)"', text)):
        raise ValueError(
            "HTCondor refuses these double quotes. Put one pair around the whole value, and "
            "single quotes around a word that holds a blank."
        )
    text = inner[1].replace('""', '"')
    if text.count("'") % 2:
        raise ValueError("a single quote is never closed. Close it.")
    words = _WORD.findall(text)
    return [_QUOTED.sub(lambda part: part[1].replace("''", "'"), word) for word in words]
