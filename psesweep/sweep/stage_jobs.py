"""A stage's jobs from the main stage's, and all stages' jobs as one set with their links."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, repeat

import numpy as np

from psesweep.model.arrays import Ints
from psesweep.model.jobs import Jobs
from psesweep.model.stages import Link, StageRows
from psesweep.model.sweep import MAIN
from psesweep.sweep.expansion import with_settings
from psesweep.sweep.formulas import SETTINGS, Formulas
from psesweep.sweep.identity import identify

REPLICATING = ("replicate", "seed")
_STAGE = "\x01stage"
"""Goes into a job's id like a parameter, under a name that none can have."""


@dataclass(frozen=True)
class StageShape:
    """What decides a stage's jobs, and which others each of them needs."""

    name: str
    per: tuple[str, ...] | None
    """None for one job beside each main job."""
    parameters: tuple[str, ...]
    """Those of `per`, and what is derived from them alone."""
    needs: tuple[str, ...] = ()
    """Earlier stages."""
    table: bool = False
    partial: bool = False
    checkpoints: bool = False
    auto_memory: bool = False


def jobs_of_stage(shape: StageShape, main: Jobs, formulas: Formulas) -> tuple[Jobs, Sequence[int]]:
    """With the row of the first main job that agrees with each."""
    if shape.per is None:
        rows: Sequence[int] = range(len(main))
        point: dict[str, Sequence[str]] = {"id": main.ids}
    else:
        first: dict[tuple[str, ...], int] = {}
        for row, key in enumerate(_keys(main, shape.per, range(len(main)))):
            first.setdefault(key, row)
        rows = list(first.values())
        point = {name: [key[at] for key in first] for at, name in enumerate(shape.per)}
    ids, seeds = identify({**point, _STAGE: [shape.name] * len(rows)}, [0] * len(rows))
    replicate = [0] * len(rows)
    if shape.per is None or set(REPLICATING) & set(shape.per):
        replicate = [main.replicate[row] for row in rows]
    if shape.per is None or "seed" in shape.per:
        seeds = [main.seed[row] for row in rows]
    parameters = {name: [main.parameters[name][row] for row in rows] for name in shape.parameters}
    jobs = with_settings(ids, parameters, replicate, seeds, formulas)
    return replace(jobs, derived=main.derived.intersection(shape.parameters)), rows


def joined(shapes: Sequence[StageShape], parts: Mapping[str, tuple[Jobs, Sequence[int]]]) -> Jobs:
    """`shapes` are in the order in which they run, and `parts` as `jobs_of_stage` gives them."""
    main, by_name = parts[MAIN][0], {shape.name: shape for shape in shapes}
    order = sorted(by_name, key=lambda name: name != MAIN)
    each = [parts[name][0] for name in order]
    ends = list(accumulate(map(len, each)))
    rows = {
        name: range(end - len(parts[name][0]), end) for name, end in zip(order, ends, strict=True)
    }
    links = [
        _link(by_name[need], shape, main, parts, rows) for shape in shapes for need in shape.needs
    ]

    def column(name: str) -> list[str]:
        return list(chain.from_iterable(j.parameters.get(name, repeat("", len(j))) for j in each))

    return Jobs(
        ids=[job for jobs in each for job in jobs.ids],
        parameters={name: column(name) for name in main.parameters},
        replicate=[number for jobs in each for number in jobs.replicate],
        seed=[seed for jobs in each for seed in jobs.seed],
        derived=main.derived,
        stages=[
            StageRows(
                s.name, rows[s.name], s.parameters, s.checkpoints, s.auto_memory, s.per is None
            )
            for s in shapes
        ],
        links=links,
        **{s.name: np.concatenate([getattr(jobs, s.name) for jobs in each]) for s in SETTINGS},
    )


def names_of(shape: StageShape) -> list[str]:
    """All on which its jobs can agree with others."""
    if shape.per is None:
        return list(dict.fromkeys([*shape.parameters, *REPLICATING]))
    return list(dict.fromkeys([*shape.per, *shape.parameters]))


def _link(
    source: StageShape,
    target: StageShape,
    main: Jobs,
    parts: Mapping[str, tuple[Jobs, Sequence[int]]],
    rows: Mapping[str, range],
) -> Link:
    common = [name for name in names_of(source) if name in names_of(target)]
    number: dict[tuple[str, ...], int] = {}

    def groups(shape: StageShape) -> Ints:
        keys = _keys(main, common, parts[shape.name][1])
        return np.array([number.setdefault(key, len(number)) for key in keys], dtype=np.int64)

    grouped = groups(source), groups(target)
    span = rows[source.name], rows[target.name]
    return Link(*span, *grouped, len(number), target.table, target.partial)


def _keys(main: Jobs, names: Sequence[str], rows: Sequence[int]) -> list[tuple[str, ...]]:
    columns = []
    for name in names:
        texts = main.parameters[name] if name in main.parameters else getattr(main, name)
        columns.append([str(texts[row]) for row in rows])
    return list(zip(*columns, strict=True)) if names else [()] * len(rows)
