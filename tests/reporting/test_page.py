import dataclasses
import functools
import re
from collections import Counter
from html.parser import HTMLParser

import matplotlib.image
import pytest

from psesweep.model.attempts import JobStatus
from psesweep.reporting.page import render_page
from psesweep.reporting.sections import Section
from tests.reporting import shapes
from tests.reporting.studies import job, study

pytestmark = pytest.mark.filterwarnings("error")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.words = Counter(), [], []
        self.feed(html)
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes

    def handle_data(self, data):
        if self.lasttag != "script":
            self.words += data.split()


@functools.cache
def rendered(shape):
    return render_page(*shape())


EXPECTED = {
    shapes.three_parameters: [
        "load against length",
        "load over length and material",
        "standard deviation between replicates",
        "Which parameters matter most",
        "Lowest mean 3.",
        "Timeline",
        "Predicted and observed runtimes",
        "material=steel",
        "Energy, where known",
        "No job has failed.",
        "command: run",
        "solver.py " + "ab" * 32,
        "Python 3.11.2",
    ],
    shapes.under_way: ["50 of 108", "56 queued", "exit 3", "length = 1.5", "bad mesh", "evicted"],
    shapes.none_done: ["No job is done", "No job has started."],
    shapes.all_failed: ["No job is done", "exit 1 3 jobs", "Timeline"],
    shapes.one_job: ["y 1 2 2 2 2"],
    shapes.only_replicates: ["y over the replicates"],
    shapes.one_parameter: ["y against x", "Bands show"],
    shapes.fine_grid: ["z over x and y", "interactions", "8 are drawn"],
    shapes.categorical: ["steps against solver", "Bars show", "conjugate gradient"],
    shapes.sampled: ["y over a and b", "One dot for each point", "One parameter at a time"],
    shapes.twenty_parameters: ["y over p7 and p12", "the foremost 4 of 20 parameters"],
    shapes.many_files: ["drag against file", "thinned"],
    shapes.awkward_results: ["nan × 8", "w0 × 1", "1.000000007"],
    shapes.hostile: ["$x$", "$a^$", "<script>alert(1)</script>", "{{ 7*7 }}"],
}


@pytest.mark.parametrize("shape", EXPECTED)
def test_any_study_gives_a_page_that_stands_alone(shape):
    page = Page(rendered(shape))
    assert [text for text in EXPECTED[shape] if text not in page.text] == []
    assert not page.tags.keys() & {"img", "iframe", "object"}
    assert page.tags["script"] == 1 + page.attributes.count(("type", "application/json"))
    links = [value for name, value in page.attributes if name in ("href", "src", "xlink:href")]
    assert all(link.startswith(("#", "data:")) for link in links)
    ids = [value for name, value in page.attributes if name == "id"]
    assert len(ids) == len(set(ids))
    assert "/studies" not in page.text


def test_stale_results_are_charted_only_when_there_are_no_others():
    record, _ = shapes.categorical()
    stale = [dataclasses.replace(job, status=JobStatus.STALE) for job in record.jobs]
    text = Page(render_page(dataclasses.replace(record, jobs=stale), [])).text
    assert "These results are stale" in text
    assert "over 24 jobs" in text
    mixed = dataclasses.replace(record, jobs=[record.jobs[0], *stale[1:]])
    assert "over 1 job " in Page(render_page(mixed, [])).text


def test_a_result_that_could_not_be_read_is_not_passed_over():
    record = study([job({"x": 1}, result_error="r.json: it is empty.")])
    text = Page(render_page(record, [])).text
    assert "The result of 1 job could not be read" in text
    assert "gave no result fields" not in text


def test_results_come_first_then_added_sections_and_scheduling_last():
    record, _ = shapes.one_job()
    added = Section("more", "More & more", "failures.html.j2", {"failures": []})
    html = render_page(record, [], after_results=[added])
    order = ["results", "more", "failures", "provenance", "scheduling"]
    assert (
        re.findall(r'<section id="(\w+)"', html) == re.findall(r'<a href="#(\w+)"', html) == order
    )
    assert "pheromone" not in Page(rendered(shapes.three_parameters)).text.lower()


def test_a_browser_draws_the_charts_and_is_refused_nothing(chromium, tmp_path):
    picture = tmp_path / "page.png"
    run = chromium(rendered(shapes.fine_grid), "--window-size=1200,900", f"--screenshot={picture}")
    assert "CONSOLE" not in run.stderr
    red, green, blue = matplotlib.image.imread(picture)[..., :3].reshape(-1, 3).T
    heat_map_yellow = (red > 0.7) & (green > 0.85) & (blue < 0.25)
    assert heat_map_yellow.sum() > 500


def test_a_browser_takes_hostile_text_for_text(chromium):
    run = chromium(rendered(shapes.hostile), "--dump-dom")
    page = Page(run.stdout)
    assert (page.tags["section"], page.tags["script"], page.tags["img"]) == (4, 2, 0)
    assert page.tags["option"] > 20
    assert "CONSOLE" not in run.stderr
