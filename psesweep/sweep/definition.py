"""A sweep file, checked as a whole and ready to expand."""

import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from psesweep.errors import InputError
from psesweep.model.jobs import REQUESTS, Jobs
from psesweep.model.limits import MAX_JOBS
from psesweep.model.spelling import quoted
from psesweep.model.sweep import Sweep
from psesweep.sweep.document import Text, from_mapping, plain
from psesweep.sweep.expansion import GENERATED, expand
from psesweep.sweep.files import Files
from psesweep.sweep.formulas import (
    check_success,
    compile_formulas,
    lint_success,
    names_in_formulas,
)
from psesweep.sweep.lint import lint
from psesweep.sweep.lint_shell import lint_shell
from psesweep.sweep.lint_text import nulls, unexpanded
from psesweep.sweep.recipe import build_recipe, file_names_of, templates_of
from psesweep.sweep.results import ResultReader
from psesweep.sweep.schema import SweepFile
from psesweep.sweep.site import build_policy, build_pools, submit_commands
from psesweep.sweep.space import build_space
from psesweep.sweep.validation import validate
from psesweep.sweep.worker_software import missing_on_workers
from psesweep.sweep.yaml_reader import MAX_MIB, parse_yaml
from psesweep.tables import read_text
from psesweep.templating import ShellTemplate, Template, tested_names

_FOLDER_NAME = re.compile(r"""(?![.\s-])[^/\\$"]{1,100}(?<!\s)""")


@dataclass(frozen=True)
class Definition:
    sweep: Sweep
    results: ResultReader
    _expand: Callable[[], Jobs]
    _check: Callable[[Jobs], list[str]] = lambda jobs: []
    has_sources: bool = True
    """Otherwise it has come from a study's record, and cannot make a job's files."""

    def jobs(self) -> Jobs:
        return self._jobs

    @cached_property
    def warnings(self) -> list[str]:
        """Every doubt about the sweep, each with its remedy. This expands it."""
        return self._check(self._jobs)

    @cached_property
    def _jobs(self) -> Jobs:
        return self._expand()


def load(source: Path | Mapping[str, Any], max_jobs: int = MAX_JOBS) -> Definition:
    """Read and check a sweep, without expanding it. A mapping's paths start at this folder."""
    if isinstance(source, Mapping):
        document = from_mapping(source)
        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        text = yaml.dump(plain(document), Dumper=dumper, sort_keys=False, allow_unicode=True)
        return _define(document, text, None, Path(), max_jobs)
    file = Path(source)
    text = read_text(file, MAX_MIB)
    return _define(parse_yaml(text, file), text, file, file.parent, max_jobs)


def load_text(text: str, file: Path | None, folder: Path, max_jobs: int) -> Definition:
    """A sweep that another process has loaded, from its `text`, `file` and `folder`."""
    return _define(parse_yaml(text, file or Path("the sweep")), text, file, folder, max_jobs)


def _define(document: Any, text: str, file: Path | None, folder: Path, max_jobs: int) -> Definition:
    spec = validate(SweepFile, document, file)
    if not (spec.parameters or spec.table or spec.sample or "replicates" in spec.model_fields_set):
        cause = "the sweep needs 'parameters', a 'table', a 'sample' or 'replicates'."
        raise InputError(cause, file, 1)
    files = Files(folder)
    files.note(text)
    recipe = build_recipe(spec, files)
    results = ResultReader(spec.results, spec.computed)
    running, naming = templates_of(recipe), [*file_names_of(recipe), *results.templates]
    templates = [*running, *naming]
    in_templates = {name for template in templates for name in template.names}
    keys = {str(key): key for key in document}
    space = build_space(spec, keys, in_templates | names_in_formulas(spec), files, max_jobs)
    known = list(dict.fromkeys([*space.names, *GENERATED]))
    formulas = compile_formulas(spec, known)
    _check_names(spec, running, naming, known)
    check_success(spec, known)
    pools = build_pools(spec, files)
    sweep = Sweep(
        name=study_name(spec, file),
        folder=files.folder,
        file=files.folder / file.name if file else None,
        text=text,
        digest=files.digest,
        recipe=recipe,
        policy=build_policy(spec),
        pools=pools,
        condor=submit_commands(spec.condor),
        history=spec.history.source if spec.history else None,
        collect=spec.collect.source if spec.collect else None,
        on_end=spec.on_end.source if spec.on_end else None,
        success=spec.success.source if spec.success else None,
        lines={str(key): key.line for key in document if key.line},
        parameters=space.names,
        request_formulas=formulas.behind({"cpus", "gpus", "disk"}),
        sources=tuple(files.paths),
    )
    if space.replicates > 1:
        _check_replicates_differ(sweep, formulas.needs(in_templates))
    unused = [name for name in space.names if name not in in_templates]
    tested = formulas.tested().union(*map(tested_names, templates))
    warnings = [
        *lint(spec, text, unused),
        *lint_shell(recipe, sweep.collect),
        *lint_success(spec, known),
        *unexpanded(spec, unused),
        *nulls(spec, space.sheet, tested, templates),
    ]

    def expanded() -> Jobs:
        jobs = expand(space, formulas)
        for template in templates:  # most faults of a template show with any job
            template.render(jobs.requests(0) | jobs.values(0))
        return jobs

    def check(jobs: Jobs) -> list[str]:
        return [*warnings, *space.warnings(), *missing_on_workers(sweep, jobs)]

    return Definition(sweep, results, expanded, check)


def _check_names(
    spec: SweepFile, running: list[Template], naming: list[Template], known: Collection[str]
) -> None:
    for template in running:
        template.check([*known, *REQUESTS])
        if "memory" in template.names - {*known} and spec.resources.memory is None:
            with suppress(InputError):  # the template may set that name itself
                template.check([*known, "cpus", "gpus"])
                continue
            raise template.source.error(
                "{{ memory }} is the job's request, and the sweep makes none. Give 'memory' under "
                "'resources'."
            )
    for template in naming:
        template.check(known)
    if spec.on_end:
        ShellTemplate(spec.on_end.source).check(["study", "outcome"])
    if spec.collect:
        ShellTemplate(spec.collect.source).check(["table"])


def study_name(spec: SweepFile, file: Path | None) -> str:
    name = Text.at(file.stem if file else "sweep", file, None) if spec.name is None else spec.name
    if not (name.isprintable() and _FOLDER_NAME.fullmatch(name) and len(name.encode()) <= 200):
        raise name.error(
            f"{quoted(name)} cannot name the study's folder. Give a 'name' of up to 100 "
            'characters, without / \\ $ or ", that starts with a letter or digit.'
        )
    return str(name)


def _check_replicates_differ(sweep: Sweep, used: set[str]) -> None:
    if "seed" in sweep.parameters and not used & (set(GENERATED) - set(sweep.parameters)):
        raise sweep.error(
            "replicates",
            "the replicates would be identical: the parameter 'seed' replaces the seed that tells "
            "them apart, and 'replicate' is used nowhere. Drop 'seed' or 'replicates', or use "
            "{{ replicate }}.",
        )
