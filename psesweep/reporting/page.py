"""The report: one HTML page that needs no other file and no network."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from psesweep.model.attempts import JobStatus
from psesweep.model.record import FailureGroup, StudyRecord
from psesweep.model.table import Cell, Table
from psesweep.model.wording import counted, duration
from psesweep.reporting import figures, learning, results_section, usage
from psesweep.reporting.curve_charts import CurveChart
from psesweep.reporting.numbers import short_number
from psesweep.reporting.results import results_notices, results_table
from psesweep.reporting.sections import Section
from psesweep.tables import own_name

_JOBS_LISTED = 200
_COLUMNS_LISTED = 40
_SCRIPTS = ("scales.js", "elements.js", "charts.js")


def render_page(
    record: StudyRecord,
    failures: list[FailureGroup],
    curves: Sequence[CurveChart] = (),
    notices: Sequence[str] | None = None,
    after_results: Sequence[Section] = (),
    stages: Mapping[str, StudyRecord] | None = None,
) -> str:
    """`notices` head the results. By default they are those about the results table.

    `stages` include `record`, the main one.
    """
    everything = replace(
        record, jobs=[job for each in (stages or {}).values() for job in each.jobs]
    )
    with figures.style():
        results = {
            "results": results_section.build(record),
            "curves": curves,
            "notices": results_notices(record) if notices is None else notices,
            "first_jobs": _first_jobs(record),
        }
        scheduling = {
            "usage": usage.measure(everything if stages else record),
            "predictions": learning.predictions(everything if stages else record),
            "trails": learning.trail_grid(record),
        }
    sections = [
        Section("results", "Results", "results.html.j2", results),
        *after_results,
        *([_stages_section(stages)] if stages else []),
        Section("failures", "Failures", "failures.html.j2", {"failures": failures}),
        Section("provenance", "Provenance", "provenance.html.j2", {"version": version("psesweep")}),
        Section("scheduling", "Scheduling", "scheduling.html.j2", scheduling),
    ]
    template = _environment().get_template
    counts = Counter(job.status for job in record.jobs)
    folder = files("psesweep") / "templates" / "report"
    script = "\n".join((folder / name).read_text("utf-8") for name in _SCRIPTS)
    return template("page.html.j2").render(
        record=record,
        sections=sections,
        contents={
            s.id: Markup(template(s.template).render(s.context, record=record)) for s in sections
        },
        counts={status.value: counts[status] for status in JobStatus if counts[status]},
        written=datetime.fromtimestamp(record.time, UTC).astimezone(),
        script=Markup(script),
        # The browser runs no other script, so none that a user's text might carry.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _stages_section(stages: Mapping[str, StudyRecord]) -> Section:
    described = [
        {
            "name": name,
            "counts": Counter(job.status.value for job in record.jobs),
            "has_results": any(job.result for job in record.jobs),
            "table": _first_jobs(record),
        }
        for name, record in stages.items()
    ]
    return Section("stages", "Stages", "stages.html.j2", {"stages": described})


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("psesweep", "templates/report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {
        "counted": counted,
        "duration": duration,
        "number": short_number,
        "grouped": "{:,}".format,
        "percent": _percent,
        "clip": figures.label,
        "cell": _cell,
    }
    return environment


def _first_jobs(record: StudyRecord) -> Table:
    """Without folders, which mean nothing to a reader on another machine."""
    table = results_table(replace(record, jobs=record.jobs[:_JOBS_LISTED]))
    names = [name for name in table.columns if name != own_name("folder", table.spelt)]
    return Table({name: table.columns[name] for name in names[:_COLUMNS_LISTED]})


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _cell(cell: Cell) -> str:
    if isinstance(cell, float):
        return short_number(cell, 6)
    return "" if cell is None or cell == "" else figures.label(str(cell), 60)
