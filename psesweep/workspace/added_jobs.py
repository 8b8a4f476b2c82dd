"""The jobs that a study has added to its sweep's own. Their attempts are the record of them."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from psesweep.model.growth import AddedJob
from psesweep.model.jobs import StoredJob
from psesweep.model.sweep import MAIN
from psesweep.store.database import Store
from psesweep.store.metadata import AddedPoints
from psesweep.sweep import Definition, identify


def with_added_jobs(definition: Definition, study: Path) -> Definition:
    with Store.reading(study) as store:
        tried = store.tried_jobs() if definition.growth.adaptive else []
        return with_those_of(definition, tried, store.get(AddedPoints))


def with_those_of(
    definition: Definition, tried: Sequence[StoredJob], added: AddedPoints
) -> Definition:
    """A search takes in every point of its space that has been tried, also by an earlier grid."""
    names, growth = definition.point_names, definition.growth
    if not (tried or added.points or added.picked):
        return definition
    counts: dict[tuple[str, ...], int] = {}
    for key, replicate in _alike(definition, tried):
        counts[key] = max(counts.get(key, 0), replicate + 1)
    asked, picked = (
        [tuple(point[name] for name in names) for point in points if point.keys() == {*names}]
        for points in (added.points, added.picked)
    )
    if definition.space:
        points = [*_in_space(definition, [*counts, *picked]), *asked]
    elif growth.until:
        jobs = definition.of_stage(MAIN).jobs()
        own = (tuple(jobs.parameters[name][row] for name in names) for row in range(len(jobs)))
        points = [*own, *asked]
    else:
        points = asked
    least, most = growth.replicates, growth.precision.max if growth.precision else growth.replicates
    return definition.with_added(
        [
            AddedJob(dict(zip(names, key, strict=True)), replicate)
            for key in dict.fromkeys(points)
            for replicate in range(min(max(counts.get(key, 0), least), most))
        ]
    )


def ids_of(definition: Definition, points: Sequence[Mapping[str, str]]) -> list[str]:
    """Of each point's first replicates, point by point."""
    count = definition.growth.replicates
    columns = {n: [p[n] for p in points for _ in range(count)] for n in definition.point_names}
    return identify(columns, [*range(count)] * len(points))[0]


def _alike(
    definition: Definition, tried: Sequence[StoredJob]
) -> Iterator[tuple[tuple[str, ...], int]]:
    """Those with the sweep's parameters. One more would make it another job, with another id."""
    names = definition.point_names
    jobs = [job for job in tried if all(name in job.parameters for name in names)]
    columns = {name: [job.parameters[name] for job in jobs] for name in names}
    ids, _ = identify(columns, [job.replicate for job in jobs])
    for job, its_id in zip(jobs, ids, strict=True):
        if job.id == its_id:
            yield tuple(job.parameters[name] for name in names), job.replicate


def _in_space(definition: Definition, keys: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    space, names = definition.space, definition.point_names
    assert space
    places = ((key, space.candidate(dict(zip(names, key, strict=True)))) for key in keys)
    inside = {key: place for key, place in places if place is not None}
    allowed = space.allowed(np.array(list(inside.values()))) if inside else ()
    return [key for key, kept in zip(inside, allowed, strict=True) if kept]
