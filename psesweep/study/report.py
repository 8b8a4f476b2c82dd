"""Writes a study's HTML report."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from psesweep.errors import InputError
from psesweep.model.record import StudyRecord
from psesweep.model.sweep import MAIN
from psesweep.model.wording import counted
from psesweep.reporting import results_notices
from psesweep.reporting.answers import search_section, sensitivity_section
from psesweep.reporting.curve_charts import MOST_CURVES, CurveChart, curve_chart, jobs_to_draw
from psesweep.reporting.page import render_page
from psesweep.reporting.sections import Section
from psesweep.study.explain import all_failures
from psesweep.study.sensitivity import sensitivities
from psesweep.tables import replacing
from psesweep.workspace.curves import Curves
from psesweep.workspace.record import read_record
from psesweep.workspace.search import points_so_far
from psesweep.workspace.workspace import Workspace

_FIELDS_ANALYSED = 3
_JOBS_FOR_ONE_FIELD = 10_000
"""In a larger study each field takes many seconds."""


def report(workspace: Workspace, path: Path | None = None) -> Path:
    """Returns where the page is: by default in the study's folder, clear of the jobs' inputs."""
    if path and path.suffix.lower() in (".pdf", ".png", ".svg"):
        raise InputError("the report is an HTML page. For a PDF, print it from a browser.", path)
    names = workspace.sweep.recipes
    records = {name: read_record(workspace.of_stage(name), brief=True) for name in names}
    record, stages = records[MAIN], records if len(records) > 1 else None
    curves, about_curves = _curve_charts(workspace.of_stage(), record)
    notices = [*results_notices(record), *about_curves]
    answers = [*_search(workspace), *_sensitivity(record)]
    page = render_page(record, all_failures(workspace, record), curves, notices, answers, stages)
    for notice in notices:
        workspace.notify(notice)
    if path is None:
        path = record.folder / "report.html"
        with suppress(OSError):  # writing the page reports it
            record.folder.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        stream.write(page.encode(errors="backslashreplace"))
    return path


def _search(workspace: Workspace) -> Iterator[Section]:
    if goal := workspace.definition.growth.search:
        points, states = points_so_far(workspace)
        if best := points.best(states):
            costs = [points.cost(state) for state in states if not state.unfinished]
            values = [cost and (-cost if goal.maximize else cost) for cost in costs]
            yield search_section(goal, values, best)


def _sensitivity(record: StudyRecord) -> Iterator[Section]:
    """Only where there are parameters to compare."""
    with suppress(InputError):
        most = 1 if len(record.jobs) > _JOBS_FOR_ONE_FIELD else _FIELDS_ANALYSED
        found = sensitivities(record, most).items()
        if compared := {field: result for field, result in found if len(result.effects) > 1}:
            yield sensitivity_section(compared)


def _curve_charts(workspace: Workspace, record: StudyRecord) -> tuple[list[CurveChart], list[str]]:
    """With notices about the jobs that have no rows, among those that would be drawn."""
    sources, jobs = workspace.definition.results.curves, jobs_to_draw(record)
    charts, notices = [], []
    for source in sources[:MOST_CURVES]:
        curves = Curves(workspace, source)
        drawn = [curve_chart(record, source.name, curves.of(jobs), len(sources[:MOST_CURVES]))]
        if not any(drawn) and len(source.fields) > 1:  # their matches may not pair off
            fields = source.fields[:MOST_CURVES]
            apart = (Curves(workspace, source._replace(fields=(field,))) for field in fields)
            drawn = [curve_chart(record, source.name, each.of(jobs), len(fields)) for each in apart]
        charts += [chart for chart in drawn if chart]
        # A reader on another machine has no use for this one's paths.
        notices += [text.replace(f"{record.folder}/", "") for text in curves.notices()]
    if undrawn := len(sources[MOST_CURVES:]):
        notices.append(f"The report leaves out the last {counted(undrawn, 'curve')}.")
    return charts, notices
