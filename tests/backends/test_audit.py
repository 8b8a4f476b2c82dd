"""How the HTCondor backend treats a queue that seems not to hold a job."""

from contextlib import closing

import pytest

from psesweep.model.events import Exited, Lost, Queued, Started
from tests.backends.bench import SLOW, Bench
from tests.driving import wait_until

pytestmark = pytest.mark.condor


@pytest.fixture
def bench(real):
    with closing(Bench(real)) as bench:
        yield bench


def test_an_intent_that_never_reached_the_queue_is_lost(bench):
    (attempt,) = bench.stage((SLOW, 2)).attempts
    bench.backend.adopt([attempt])
    assert bench.heard(attempt) == []
    assert [bench.next(Lost, attempt)] == bench.heard(attempt)


def test_one_reply_without_a_running_job_does_not_end_it(bench):
    (attempt,) = bench.submit((SLOW, 0))
    handle = bench.next(Queued, attempt).handle
    bench.next(Started, attempt)
    bench.restart()
    bench.backend.adopt([attempt])
    # Under another tag, the job is truly absent from the schedd's reply.
    bench.driver.pool.tool("condor_qedit", handle, "PsesweepStudy", '"other"')
    bench.heard(attempt)
    bench.driver.pool.tool("condor_qedit", handle, "PsesweepStudy", f'"{bench.tag}"')
    bench.driver.open_gate()
    wait_until(lambda: isinstance(bench.heard(attempt)[-1], Exited | Lost))
    assert [type(event) for event in bench.heard(attempt)] == [Queued, Started, Exited]
