"""The report's results section: what each field holds, and charts of the numeric ones."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psesweep.model.arrays import Floats
from psesweep.model.attempts import JobStatus
from psesweep.model.record import JobRecord, StudyRecord
from psesweep.model.table import Cell
from psesweep.reporting import trends
from psesweep.reporting.axes import level_label
from psesweep.reporting.chart import Chart
from psesweep.reporting.effects import Importance, importance
from psesweep.reporting.explorer import Explorer, build_explorer
from psesweep.reporting.factors import Design, Factor, find_design
from psesweep.reporting.heat_map import heat_map
from psesweep.reporting.numbers import LARGEST, as_floats, digits_to_tell_apart, short_number
from psesweep.reporting.response import Response
from psesweep.reporting.summary import REPLICATING

_MOST_CHARTED = 8
_MOST_OFFERED = 40
_MOST_LISTED = 200
_COMMONEST = 4
_NOTABLE_SHARE = 0.005


@dataclass(frozen=True)
class Field:
    """One result field in brief."""

    name: str
    numbers: int
    statistics: Sequence[str]
    """The least, median, mean and greatest number, if there is any."""
    others: Sequence[tuple[str, int]]
    """The commonest values that are not finite numbers, with their counts."""
    more_others: int


@dataclass(frozen=True)
class Extreme:
    """The point with the highest or the lowest mean."""

    title: str
    value: str
    point: Mapping[str, str]


@dataclass(frozen=True)
class FieldCharts:
    """The charts of one result field."""

    name: str
    log: bool
    extremes: Sequence[Extreme] = ()
    importance: Importance | None = None
    lead: Chart | None = None
    heat_map: Chart | None = None
    each_parameter: Chart | None = None


@dataclass(frozen=True)
class ResultsSection:
    jobs: int
    stale: bool
    """No job is done, so stale ones stand in."""
    fields: Sequence[Field]
    unlisted: int
    charted: Sequence[FieldCharts]
    uncharted: int
    explorer: Explorer | None


def charted_jobs(record: StudyRecord) -> list[JobRecord | None]:
    """The done jobs, or the stale ones if none is done, with None in each other job's place."""
    any_done = any(job.status == JobStatus.DONE for job in record.jobs)
    wanted = JobStatus.DONE if any_done else JobStatus.STALE
    return [job if job.status == wanted and job.accepted else None for job in record.jobs]


def parameters_of(jobs: Sequence[JobRecord]) -> dict[str, list[str]]:
    names = [name for job in jobs[:1] for name in job.parameters if name not in REPLICATING]
    return {name: [job.parameters[name] for job in jobs] for name in names}


def design_of(
    parameters: Mapping[str, Sequence[str]], derived: Collection[str], jobs: int
) -> Design:
    return find_design({n: cells for n, cells in parameters.items() if n not in derived}, jobs)


def build(record: StudyRecord) -> ResultsSection:
    accepted = charted_jobs(record)
    names = list(dict.fromkeys(name for job in accepted if job for name in job.result))
    cells = {
        name: [job.result.get(name) if job else None for job in accepted]
        for name in names[:_MOST_LISTED]
    }
    numbers = {name: as_floats(column) for name, column in cells.items()}
    varying = [name for name, column in numbers.items() if _varies(column)]
    offered = {name: numbers[name] for name in varying[:_MOST_OFFERED]}
    if _varies(runtimes := as_floats(list(map(_runtime, accepted)))):
        offered["job runtime (s)"] = runtimes
    parameters = parameters_of(record.jobs)
    design = design_of(parameters, record.derived, len(record.jobs))
    responses = [Response(name, column, design) for name, column in offered.items()]
    uncharted = varying[_MOST_CHARTED:]
    return ResultsSection(
        jobs=sum(job is not None for job in accepted),
        stale=any(job and job.status == JobStatus.STALE for job in accepted),
        fields=[_field(name, cells[name], numbers[name]) for name in cells],
        unlisted=len(names) - len(cells),
        charted=[_charts(response) for response in responses if response.name not in uncharted],
        uncharted=len(uncharted),
        explorer=_explorer(responses, parameters),
    )


def _explorer(
    responses: Sequence[Response], parameters: Mapping[str, Sequence[str]]
) -> Explorer | None:
    if not responses or not responses[0].design.factors:
        return None
    ranked = [factor for factor, _ in importance(responses[0]).shares]
    return build_explorer(responses, ranked, parameters)


def _runtime(job: JobRecord | None) -> float | None:
    return job.accepted.runtime if job and job.accepted else None


def _varies(numbers: Floats) -> bool:
    known = numbers[np.isfinite(numbers)]
    return len(known) > 1 and bool(np.ptp(known) > max(1e-12 * np.abs(known).max(), 1 / LARGEST))


def _field(name: str, cells: Sequence[Cell], numbers: Floats) -> Field:
    known = numbers[np.isfinite(numbers)]
    statistics = []
    if len(known):
        digits = digits_to_tell_apart(known) + 1
        values = known.min(), np.median(known), known.mean(), known.max()
        statistics = [short_number(float(value), digits) for value in values]
    unknown = (cells[row] for row in np.flatnonzero(np.isnan(numbers)).tolist())
    others = Counter(str(cell) for cell in unknown if cell is not None)
    commonest = others.most_common(_COMMONEST)
    return Field(name, len(known), statistics, commonest, len(others) - len(commonest))


def _charts(response: Response) -> FieldCharts:
    if not response.design.factors:
        return FieldCharts(response.name, response.log, lead=trends.histogram(response))
    effects = importance(response)
    ranked = [factor for factor, _ in effects.shares]
    lines = trends.lines(response, ranked)
    told_by_lines = lines is not None and len(ranked) <= (3 if lines.wide else 2)
    worth_ranking = len(ranked) > 1 and any(share for _, share in effects.shares)
    influential = sum(share >= _NOTABLE_SHARE for _, share in effects.shares)
    return FieldCharts(
        name=response.name,
        log=response.log,
        extremes=_extremes(response, ranked),
        importance=effects if worth_ranking else None,
        lead=lines,
        heat_map=heat_map(response, ranked),
        each_parameter=None
        if told_by_lines
        else trends.each_parameter(response, ranked, influential),
    )


def _extremes(response: Response, ranked: Sequence[Factor]) -> list[Extreme]:
    means = response.unscaled(response.point_means)
    digits = digits_to_tell_apart(means) + 1
    return [
        Extreme(
            f"{title} mean" if response.replicated else title,
            short_number(means[point], digits),
            {f.name: level_label(f, f.level[response.point_rows[point]], 40) for f in ranked},
        )
        for title, point in (("Highest", means.argmax()), ("Lowest", means.argmin()))
    ]
