"""A sweep file, checked as a whole and ready to expand."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from psesweep.errors import InputError
from psesweep.model.jobs import Jobs
from psesweep.model.limits import MAX_JOBS
from psesweep.model.spelling import quoted
from psesweep.model.sweep import Sweep
from psesweep.sweep.axes import Axis, Columns, parameter_axes, sample_axis, table_axis
from psesweep.sweep.document import Text, from_mapping, plain
from psesweep.sweep.expansion import GENERATED, expand
from psesweep.sweep.files import Files
from psesweep.sweep.formulas import Formulas, compile_formulas, names_in_formulas
from psesweep.sweep.generators import series_of
from psesweep.sweep.recipe import build_recipe, templates_of
from psesweep.sweep.results import ResultReader
from psesweep.sweep.schema import Generator, SweepFile
from psesweep.sweep.site import build_policy, build_pools, submit_commands
from psesweep.sweep.validation import validate
from psesweep.sweep.yaml_reader import MAX_MIB, parse_yaml
from psesweep.tables import MAX_TABLE_MIB, Sheet, parse_table, read_text
from psesweep.templating import ShellTemplate, Template

_FOLDER_NAME = re.compile(r"""(?![.\s-])[^/\\$"]{1,100}(?<!\s)""")


@dataclass(frozen=True)
class Definition:
    sweep: Sweep
    results: ResultReader
    _axes: list[Axis]
    _replicates: int
    _formulas: Formulas
    _templates: list[Template]
    _table_warnings: list[str]

    def jobs(self) -> Jobs:
        return self._jobs

    @property
    def warnings(self) -> list[str]:
        """This lists each source's values, though not their cross product."""
        return self._table_warnings + [warning for _, warning in self._points if warning]

    @cached_property
    def _points(self) -> list[tuple[Columns, str | None]]:
        return [axis.distinct() for axis in self._axes]

    @cached_property
    def _jobs(self) -> Jobs:
        axes = [columns for columns, _ in self._points]
        jobs = expand(axes, self._replicates, self._formulas, list(self.sweep.parameters))
        for template in self._templates:  # most faults of a template show with any job
            template.render(jobs.values(0))
        return jobs


def load(source: Path | Mapping[str, Any], max_jobs: int = MAX_JOBS) -> Definition:
    """Read and check a sweep, without expanding it. A mapping's paths start at this folder."""
    if isinstance(source, Mapping):
        document = from_mapping(source)
        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        text = yaml.dump(plain(document), Dumper=dumper, sort_keys=False, allow_unicode=True)
        return _define(document, text, None, max_jobs)
    file = Path(source)
    text = read_text(file, MAX_MIB)
    return _define(parse_yaml(text, file), text, file, max_jobs)


def _define(document: Any, text: str, file: Path | None, max_jobs: int) -> Definition:
    spec = validate(SweepFile, document, file)
    keys: dict[str, Text] = {str(key): key for key in document}
    base = file.parent if file else Path()
    folder = base.resolve()
    files = Files(base)
    files.note(text)
    recipe = build_recipe(spec, files)
    results = ResultReader(spec.results)
    templates = [*templates_of(recipe), *results.templates]

    sheet = _read_table(spec, templates, files, max_jobs)
    axes = _axes(spec, sheet, folder, files)
    if not axes:
        raise InputError("the sweep needs 'parameters', a 'table' or a 'sample'.", file, 1)
    _check_count(axes, spec.replicates, max_jobs)
    parameters = _parameter_names(spec, axes)
    known = list(dict.fromkeys([*parameters, *GENERATED]))
    formulas = compile_formulas(spec, known)
    for template in templates:
        template.check(known)
    if spec.collect:
        ShellTemplate(spec.collect.source).check(["table"])
    if spec.replicates > 1:
        used = formulas.needs({name for template in templates for name in template.names})
        _check_replicates_differ(parameters, used, keys["replicates"])

    pools = build_pools(spec, files)
    sweep = Sweep(
        name=_name(spec, file),
        folder=folder,
        file=folder / file.name if file else None,
        text=text,
        digest=files.digest,
        recipe=recipe,
        policy=build_policy(spec),
        pools=pools,
        condor=submit_commands(spec.condor),
        history=spec.history.source if spec.history else None,
        collect=spec.collect.source if spec.collect else None,
        lines={name: key.line for name, key in keys.items() if key.line},
        parameters=parameters,
    )
    warnings = sheet.warnings if sheet else []
    return Definition(sweep, results, axes, spec.replicates, formulas, templates, warnings)


def _name(spec: SweepFile, file: Path | None) -> str:
    name = Text.at(file.stem if file else "sweep", file, None) if spec.name is None else spec.name
    if not (name.isprintable() and _FOLDER_NAME.fullmatch(name) and len(name.encode()) <= 200):
        raise name.error(
            f"{quoted(name)} cannot name the study's folder. Give a 'name' of up to 100 "
            'characters, without / \\ $ or ", that starts with a letter or digit.'
        )
    return str(name)


def _read_table(
    spec: SweepFile, templates: list[Template], files: Files, max_jobs: int
) -> Sheet | None:
    if not spec.table:
        return None
    path, text = files.read(spec.table, MAX_TABLE_MIB)
    if text.count("\n") > (limit := max(max_jobs, MAX_JOBS)) + 1:
        raise InputError(f"it has more lines than the limit of {limit:,} jobs (--max-jobs).", path)
    used = names_in_formulas(spec).union(*(template.names for template in templates))
    defined = {*spec.parameters, *spec.derived, *(spec.sample.parameters if spec.sample else ())}
    return parse_table(text, path, (used | {"seed", "replicate"}) - defined)


def _axes(spec: SweepFile, sheet: Sheet | None, folder: Path, files: Files) -> list[Axis]:
    series = {name: series_of(values, folder) for name, values in spec.parameters.items()}
    for name, values in spec.parameters.items():
        if isinstance(values, Generator) and values.glob:
            files.note("\0".join(series[name].listed()))
    axes = parameter_axes(series, spec.zip)
    if sheet is not None:
        axes.append(table_axis(sheet))
    if spec.sample:
        axes.append(sample_axis(spec.sample))
    return axes


def _check_count(axes: list[Axis], replicates: int, max_jobs: int) -> None:
    factors = [(axis.count, ", ".join(axis.names[:3])) for axis in axes]
    factors = [factor for factor in [*factors, (replicates, "replicates")] if factor[0] > 1]
    count = math.prod(size for size, _ in factors)
    if count > max_jobs:
        product = " × ".join(f"{_amount(size)} ({names})" for size, names in factors[:12])
        raise (
            max(axes, key=lambda axis: axis.count)
            .names[0]
            .error(
                f"the sweep has {_amount(count)} jobs, more than the limit of {max_jobs:,}: "
                f"{product}{' × ...' if len(factors) > 12 else ''}. To allow more, use --max-jobs."
            )
        )


def _amount(count: int) -> str:
    return f"{count:,}" if count < 10**24 else f"about 1e{int(math.log10(count))}"


def _parameter_names(spec: SweepFile, axes: list[Axis]) -> tuple[str, ...]:
    others = [name for axis in axes for name in axis.names if name not in spec.parameters]
    seen: dict[str, Text] = {}
    for name in [*(name for axis in axes for name in axis.names), *spec.derived]:
        if (first := seen.setdefault(name, name)) is not name:
            place = f" (also at {first.file}, line {first.line})" if first.file else ""
            raise name.error(f"the parameter '{name}' is defined twice{place}.")
    return tuple(map(str, [*spec.parameters, *others, *spec.derived]))


def _check_replicates_differ(parameters: tuple[str, ...], used: set[str], place: Text) -> None:
    if "seed" in parameters and not used & (set(GENERATED) - set(parameters)):
        raise place.error(
            "the replicates would be identical: the parameter 'seed' replaces the seed that tells "
            "them apart, and 'replicate' is used nowhere. Drop 'seed' or 'replicates', or use "
            "{{ replicate }}."
        )
