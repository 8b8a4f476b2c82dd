"""The charts that the page draws itself, worked as a reader would work them."""

import html
import json
import math
import re

import pytest

from psesweep.reporting import explorer, results_section, results_table
from psesweep.reporting.curve_charts import curve_chart, jobs_to_draw
from psesweep.reporting.page import render_page
from psesweep.tables import records
from tests.reporting.studies import finished, grid

READER = """<script>
const seen = [];
for (const [kind, changes] of STEPS) {
  const figure = document.querySelector(`[data-chart=${kind}]`);
  for (const [name, wanted] of Object.entries(changes)) {
    const control = figure.querySelector(`[name=${name}]`);
    control[control.type === "checkbox" ? "checked" : "value"] = wanted;
    control.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const all = (selector, read = (found) => found.textContent) =>
    [...figure.querySelectorAll(selector)].map(read);
  seen.push({
    title: all("h3")[0], caption: all("figcaption")[0], tips: all("title"), up: all(".y-tick"),
    places: all("circle", (dot) => +dot.getAttribute("cx")), legend: all(".legend span"),
  });
}
// No choice of any control may throw, or draw at no place.
for (const control of document.querySelectorAll(".live select, .live input")) {
  for (let step = 0; step < (control.length ?? 2); step++) {
    control.selectedIndex = step;
    control.checked = !control.checked && !control.disabled;
    control.dispatchEvent(new Event("change", { bubbles: true }));
    const drawn = control.closest("figure").innerHTML;
    if (/NaN|Infinity|undefined/.test(drawn)) throw Error(control.name);
  }
}
document.body.replaceChildren(html("output", {}, JSON.stringify(seen)));
</script>"""


def study():
    noise = iter([-1, 0, 1, -3, 0, 3] * 99)
    points = grid(size=[1, 10, 100], kind=["a", "b"])
    return finished(points, lambda size, kind: {"y": 5 * size + next(noise), "z": size - 1}, 3)


def decay(job, rows=5):
    rate = int(job.parameters["size"])
    return {"t": range(rows), "r": [math.exp(-t * rate / 50) for t in range(rows)]}


def test_the_reader_chooses_the_axes(chromium):
    record = study()
    chart = curve_chart(record, "c.csv", ((job, decay(job)) for job in jobs_to_draw(record)))
    steps = [
        ("trend", {"only-kind": "b"}),
        ("trend", {"x-log": False, "bars": "95% interval"}),
        ("trend", {"only-kind": "all", "colour": "–"}),
        ("trend", {"y": "z", "y-log": True}),
        ("heatMap", {}),
        ("curves", {"y-log": True, "colour": "kind", "only-size": "100"}),
    ]
    page = re.sub(r"<meta http-equiv[^>]*>", "", render_page(record, [], [chart]))
    run = chromium(page + READER.replace("STEPS", json.dumps(steps)), "--dump-dom")
    assert "CONSOLE" not in run.stderr
    said = html.unescape(re.search("<output>(.*)</output>", run.stdout)[1])
    opening, linear, averaged, other, heat_map, curves = json.loads(said)

    def middle(seen):
        first, second, third = seen["places"]
        return (second - first) / (third - first)

    assert (opening["title"], opening["legend"]) == ("y against size", ["a", "b"])
    assert opening["tips"] == [f"size = {size}, y = {5 * size} ± 3" for size in (1, 10, 100)]
    assert (middle(opening), middle(linear)) == pytest.approx((1 / 2, 9 / 99), abs=0.002)
    summary = records(results_table(record, summary=True))[1]
    assert linear["tips"][0].endswith(f"± {summary['y.ci95']:.4g}")
    # Variances of 1/3 and 9/3 give 2.4 degrees of freedom, which round down.
    assert averaged["tips"][0].endswith(f"± {4.3027 * math.sqrt(10 / 3) / 2:.4g}")
    assert "Mean over kind and replicates." in averaged["caption"]
    assert other["title"] == "z against size"
    assert "leaves out 1 value of zero or less" in other["caption"]
    assert len(heat_map["tips"]) == 6
    assert "size = 10, kind = b, y = 50" in heat_map["tips"]
    assert (curves["title"], len(curves["tips"])) == ("r against t", 6)
    assert {"0.001", "0.01", "0.1", "1"} <= set(curves["up"])


def test_a_thinned_curve_keeps_its_ends_and_its_peak():
    record = study()
    loads = [math.sin(row / 900) for row in range(20_000)]
    loads[12_345] = 99
    chart = curve_chart(record, "c", [(record.jobs[0], {"load": loads})])
    [load], [rows] = (column["values"] for column in chart.data["columns"])
    assert len(rows) <= 2000
    assert (rows[0], rows[load.index(99)], rows[-1]) == (1, 12_346, 20_000)
    assert "thinned" in chart.caption


def test_a_large_study_gives_a_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(explorer, "_MOST_NUMBERS", 44)
    assert len(results_section.build(study()).explorer.data["results"][0]["values"]) == 4
    assert "a random 4 of the 6 points" in render_page(study(), [])
