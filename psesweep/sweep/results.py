"""A finished job's files to the fields of its row."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from psesweep.errors import InputError
from psesweep.model.record import Reading
from psesweep.model.spelling import as_number, quoted
from psesweep.model.sweep import STDOUT_FILE, Source
from psesweep.model.table import Cell
from psesweep.sweep.document import Text
from psesweep.sweep.patterns import Matcher, OutOfTimeError
from psesweep.sweep.printed_numbers import printed_number
from psesweep.sweep.results_schema import ResultFile
from psesweep.sweep.yaml_reader import parse_yaml
from psesweep.tables import parse_table, read_text
from psesweep.templating import TextTemplate, safe_path

_MAX_FILE_MIB = 16
_MAX_LOG_BYTES = 64 * 2**20
_MAX_FIELDS = 10_000
_MAX_RESULT_MIB = 1
_TRUTHS = {"true": True, "false": False, "np.true_": True, "np.false_": False}
_NUMPY_TAG = re.compile(r"!!python/\S*numpy")
_KEEP_IT_SMALL = "Have the job write its figures to a small file of their own, and name that."

Fields = Iterator[tuple[str, Cell]]


class ResultReader:
    def __init__(self, parts: Sequence[ResultFile], computed: Mapping[Text, Text]) -> None:
        self.files = tuple(p.file.source if p.file else Source(STDOUT_FILE) for p in parts)
        self.templates = [TextTemplate(file) for file in self.files]
        self._patterns = [{str(n): _checked(p) for n, p in part.patterns.items()} for part in parts]
        for file in self.files:
            safe_path(file.text, file)
        self.definition = json.dumps([[part.file, part.patterns] for part in parts])
        self.digest = hashlib.sha256(self.definition.encode()).hexdigest()

    def reading(self, folder: Path, values: Mapping[str, str], matcher: Matcher) -> Reading:
        result: dict[str, Cell] = {}
        for template, patterns in zip(self.templates, self._patterns, strict=True):
            name = template.source.text
            try:
                name = safe_path(template.render(values), template.source)
                _gather(_fields(folder / name, patterns, matcher), result)
            except InputError as error:
                line = error.line if error.file == folder / name else None
                cause = str(InputError(error.cause, name, line))
                return Reading({}, cause, final=isinstance(error, OutOfTimeError))
            except OSError as error:
                cause = f"cannot read it: {error.strerror}. Check its permissions."
                return Reading({}, f"{name}: {cause}", final=False)
            except (ValueError, RecursionError):
                cause = f"it is too large or too deeply nested. {_KEEP_IT_SMALL}"
                return Reading({}, f"{name}: {cause}", final=False)
        return _within_limit(result)

    def unchanged_fields(self, definition: str, fields: Mapping[str, Cell]) -> dict[str, Cell]:
        """Of those that an earlier `definition` read, the ones that this reader would read too."""
        patterns, files = _sources(definition)
        our_patterns, our_files = _sources(self.definition)
        return {
            name: cell
            for name, cell in fields.items()
            if patterns.get(name) == our_patterns.get(name)
            and (name in patterns or files <= our_files)
        }


def with_numbers(fields: Mapping[str, Cell]) -> dict[str, Cell]:
    """For a stored result whose files are gone. Text that is a plain number was quoted there."""
    texts = {n: c for n, c in fields.items() if isinstance(c, str) and as_number(c) is None}
    numbers = {n: number for n, c in texts.items() if (number := printed_number(c)) is not None}
    return {**fields, **numbers}


def _sources(definition: str) -> tuple[dict[str, tuple[str, str]], set[str]]:
    """The file and pattern of each field that has a pattern, and the files that are read whole."""
    parts = json.loads(definition)
    patterns = {name: (file, text) for file, named in parts for name, text in named.items()}
    return patterns, {file for file, named in parts if not named}


def _within_limit(result: dict[str, Cell]) -> Reading:
    """The largest fields give way, so that one long list does not cost a job its other figures."""
    excess = Reading(result).size - _MAX_RESULT_MIB * 2**20
    if excess <= 0:
        return Reading(result)
    sizes = {name: Reading({name: cell}).size for name, cell in result.items()}
    left_out = []
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if excess > 0:
            excess -= sizes[name]
            left_out.append(name)
            del result[name]
    others = f" and {len(left_out) - 1:,} more" * (len(left_out) > 1)
    return Reading(
        result,
        f"the result is larger than the limit of {_MAX_RESULT_MIB} MiB, so the table leaves out "
        f"the field {quoted(left_out[0])}{others}. Read that from the job's folder, or have the "
        "job write long lists to a file that 'results' does not name.",
    )


def _checked(pattern: Text) -> str:
    try:
        compiled = re.compile(str(pattern), re.MULTILINE)
    except (re.error, OverflowError, RecursionError) as error:
        raise pattern.error(
            f"{quoted(pattern)} is not a regular expression: {error}. Put \\ before a bracket or "
            "other sign that stands for itself."
        ) from None
    if compiled.groups > 1:
        raise pattern.error(
            f"{quoted(pattern)} has {compiled.groups} groups. Keep one, around the value, and "
            "write the others as (?:...)."
        )
    return str(pattern)


def _gather(fields: Fields, result: dict[str, Cell]) -> None:
    for name, value in fields:
        if name in result:
            raise InputError(f"the field {quoted(name)} is given twice. Rename one.")
        if len(result) == _MAX_FIELDS:
            raise InputError(f"it has more than {_MAX_FIELDS:,} fields. {_KEEP_IT_SMALL}")
        result[_storable(name)] = _storable(value) if isinstance(value, str) else value


def _storable(text: str) -> str:
    """JSON can spell half a character, which nothing else can hold."""
    return text.encode(errors="backslashreplace").decode()


def _fields(path: Path, patterns: Mapping[str, str], matcher: Matcher) -> Fields:
    if not path.is_file():
        raise InputError("the job wrote no such file. Check the name under 'results'.")
    if patterns:
        return _matched(path, patterns, matcher)
    text = read_text(path, _MAX_FILE_MIB)
    if not text.strip():
        raise InputError("it is empty. See the job's standard error, in job.stderr.")
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        return _only_row(text, path)
    is_json = suffix == ".json" or (suffix not in (".yaml", ".yml") and text.lstrip()[0] == "{")
    document = _json(text, path) if is_json else _typed(_yaml(text, path))
    if not isinstance(document, dict):
        raise InputError(
            'it holds no object of names and values. Write one, such as {"y": 1}, '
            "or pick the values out with 'patterns'."
        )
    return _flattened(document, "")


def _json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        advice = "Write it with a JSON library, or pick the values out with 'patterns'."
        cause = f"it is not valid JSON ({error.msg}). {advice}"
        raise InputError(cause, path, error.lineno) from None


def _yaml(text: str, path: Path) -> Any:
    try:
        return parse_yaml(text, path)
    except InputError as error:
        if _NUMPY_TAG.search(text):
            cause = (
                "it holds NumPy values, which yaml.dump saves as Python objects. Convert them "
                "first, with float(x) or x.tolist(), and write with yaml.safe_dump."
            )
        elif "!!python/" in text:
            cause = "it holds YAML tags for Python objects. Write it with yaml.safe_dump."
        else:
            raise
        raise InputError(cause, path, error.line) from None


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
        raise InputError(
            f"it needs a header and one row, but has {len(sheet):,} rows. Have the job write "
            "one, or pick the values out with 'patterns'."
        )
    return ((name, _cell(cells[0])) for name, cells in sheet.columns.items())


def _matched(path: Path, patterns: Mapping[str, str], matcher: Matcher) -> Fields:
    if path.stat().st_size > _MAX_LOG_BYTES:
        limit = f"{_MAX_LOG_BYTES >> 20} MiB"
        raise InputError(f"it is larger than the limit of {limit}. {_KEEP_IT_SMALL}")
    found = matcher.last_matches(path, list(patterns.values()))
    if all(last is None for last in found):
        raise InputError(
            f"nothing matches the pattern for {' or '.join(patterns)}. Compare it with the file; "
            "correcting it runs no job again."
        )
    return zip(patterns, (_cell((last or "").strip()) for last in found), strict=True)


def _cell(text: str) -> Cell:
    number = printed_number(text)
    return _TRUTHS.get(text.lower(), text or None) if number is None else number
