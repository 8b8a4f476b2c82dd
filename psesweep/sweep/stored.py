"""A sweep from what its study has stored, without any file that the sweep names."""

from collections.abc import Callable, Sequence
from pathlib import Path

from psesweep.model.jobs import Jobs, StoredJob
from psesweep.model.sweep import Pool, Recipe, Source, Sweep
from psesweep.sweep.definition import Definition, study_name
from psesweep.sweep.document import Text
from psesweep.sweep.expansion import GENERATED, restored
from psesweep.sweep.files import Files
from psesweep.sweep.formulas import compile_formulas
from psesweep.sweep.results import ResultReader
from psesweep.sweep.schema import SweepFile
from psesweep.sweep.site import build_policy, build_pools
from psesweep.sweep.validation import validate
from psesweep.sweep.yaml_reader import parse_yaml


def restore(
    text: str,
    file: Path | None,
    study: Path,
    pools: Sequence[Pool],
    parameters: Sequence[str],
    stored_jobs: Callable[[], Sequence[StoredJob]],
) -> Definition:
    """`file` is where the sweep was. `pools` stand in if the sweep had them in a file."""
    spec = validate(SweepFile, parse_yaml(text, file or study), file)

    def jobs() -> Jobs:
        return restored(stored_jobs(), compile_formulas(spec, {*parameters, *GENERATED}))

    sweep = Sweep(
        name=study_name(spec, file),
        folder=file.parent if file else study,
        file=file,
        text=text,
        digest="",
        recipe=Recipe(Source("")),
        policy=build_policy(spec),
        pools=tuple(pools) if isinstance(spec.pools, Text) else build_pools(spec, Files(study)),
        collect=spec.collect.source if spec.collect else None,
        success=spec.success.source if spec.success else None,
        parameters=tuple(parameters),
    )
    return Definition(sweep, ResultReader(spec.results, spec.computed), jobs, has_sources=False)
