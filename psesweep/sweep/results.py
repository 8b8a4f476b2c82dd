"""A finished job's files to the fields of its row."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from psesweep.errors import InputError, PsesweepError
from psesweep.model.spelling import as_number, quoted
from psesweep.model.sweep import STDOUT_FILE, Source
from psesweep.model.table import Cell
from psesweep.sweep.document import Text
from psesweep.sweep.schema import ResultFile
from psesweep.sweep.yaml_reader import parse_yaml
from psesweep.tables import parse_table, read_text
from psesweep.templating import TextTemplate, safe_path

_MAX_FILE_MIB = 16
_MAX_LOG_BYTES = 64 * 2**20
_MAX_FIELDS = 10_000
_NOT_FINITE = re.compile(r"([+-]?)\.?(nan|inf|infinity)", re.IGNORECASE)
_FORTRAN_EXPONENT = re.compile(r"(?<=[0-9.])[dD](?=[+-][0-9]+$)")
_TRUTHS = {"true": True, "false": False}

Fields = Iterator[tuple[str, Cell]]


class UnreadableResult(PsesweepError):  # noqa: N818
    """One job's result cannot be read. The other jobs' are unaffected."""


class ResultReader:
    def __init__(self, parts: Sequence[ResultFile]) -> None:
        self.files = tuple(p.file.source if p.file else Source(STDOUT_FILE) for p in parts)
        self.templates = [TextTemplate(file) for file in self.files]
        self._patterns = [{str(n): _compile(p) for n, p in part.patterns.items()} for part in parts]
        for file in self.files:
            safe_path(file.text, file)
        described = json.dumps([[part.file, part.patterns] for part in parts])
        self.digest = hashlib.sha256(described.encode()).hexdigest()

    def read(self, folder: Path, values: Mapping[str, str]) -> dict[str, Cell]:
        result: dict[str, Cell] = {}
        for template, patterns in zip(self.templates, self._patterns, strict=True):
            name = template.source.text
            try:
                name = safe_path(template.render(values), template.source)
                _gather(_fields(folder / name, patterns), result)
            except InputError as error:
                line = error.line if error.file == folder / name else None
                raise UnreadableResult(str(InputError(error.cause, name, line))) from None
            except OSError as error:
                raise UnreadableResult(f"{name}: cannot read it: {error.strerror}.") from None
            except (ValueError, RecursionError):
                raise UnreadableResult(f"{name}: it is too large or too deeply nested.") from None
        return result


def _compile(pattern: Text) -> re.Pattern[str]:
    try:
        compiled = re.compile(str(pattern), re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise pattern.error(f"{quoted(pattern)} is not a regular expression: {error}.") from None
    if compiled.groups > 1:
        raise pattern.error(
            f"{quoted(pattern)} has {compiled.groups} groups. Keep one, around the value, and "
            "write the others as (?:...)."
        )
    return compiled


def _gather(fields: Fields, result: dict[str, Cell]) -> None:
    for name, value in fields:
        if name in result:
            raise InputError(f"the field {quoted(name)} is given twice.")
        if len(result) == _MAX_FIELDS:
            raise InputError(f"it has more than {_MAX_FIELDS:,} fields.")
        result[_storable(name)] = _storable(value) if isinstance(value, str) else value


def _storable(text: str) -> str:
    """JSON can spell half a character, which nothing else can hold."""
    return text.encode(errors="backslashreplace").decode()


def _fields(path: Path, patterns: Mapping[str, re.Pattern[str]]) -> Fields:
    if not path.is_file():
        raise InputError("the job wrote no such file.")
    if patterns:
        return _matched(path, patterns)
    text = read_text(path, _MAX_FILE_MIB)
    if not text.strip():
        raise InputError("it is empty.")
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        return _only_row(text, path)
    is_json = suffix == ".json" or (suffix not in (".yaml", ".yml") and text.lstrip()[0] == "{")
    document = _json(text, path) if is_json else _typed(parse_yaml(text, path))
    if not isinstance(document, dict):
        raise InputError("it holds no object of names and values.")
    return _flattened(document, "")


def _json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"it is not valid JSON ({error.msg}).", path, error.lineno) from None


def _typed(node: Any) -> Any:
    if isinstance(node, dict):
        return {str(key): _typed(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_typed(item) for item in node]
    if node is None or node.is_null:
        return None
    return str(node) if node.style else _cell(str(node))


def _flattened(document: dict[str, Any], prefix: str) -> Fields:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            is_list = isinstance(value, list)
            yield prefix + key, json.dumps(value, ensure_ascii=False) if is_list else value


def _only_row(text: str, path: Path) -> Fields:
    sheet = parse_table(text, path)
    if len(sheet) != 1:
        raise InputError(f"it needs a header and one row, but has {len(sheet):,} rows.")
    return ((name, _cell(cells[0])) for name, cells in sheet.columns.items())


def _matched(path: Path, patterns: Mapping[str, re.Pattern[str]]) -> Fields:
    if path.stat().st_size > _MAX_LOG_BYTES:
        raise InputError(f"it is larger than the limit of {_MAX_LOG_BYTES >> 20} MiB.")
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        text = "".join(f"{line.rstrip()}\n" for line in lines)  # padding would hide a line's end
    found = {name: pattern.findall(text)[-1:] for name, pattern in patterns.items()}
    if not any(found.values()):
        raise InputError(f"nothing matches the pattern for {' or '.join(patterns)}.")
    return ((name, _cell(last[0].strip()) if last else None) for name, last in found.items())


def _cell(text: str) -> Cell:
    if (number := as_number(_FORTRAN_EXPONENT.sub("e", text))) is not None:
        return number
    if special := _NOT_FINITE.fullmatch(text):
        return float(special[1] + special[2])
    return _TRUTHS.get(text.lower(), text or None)
