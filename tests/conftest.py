import os
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

import tests.state_folder  # noqa: F401
from tests.driving import Driver
from tests.forking import start
from tests.pools import RealPool, private_pool

# As the command does: with tests in parallel, more threads only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["PSESWEEP_SITE_MEMORY"] = "off"


@pytest.fixture
def psesweep(tmp_path):
    """Run a command in the test's own folder."""

    def run(*arguments, env=os.environ):
        with tempfile.TemporaryDirectory() as name:
            streams = Path(name, "out"), Path(name, "err")
            process = start(arguments, tmp_path, env, *streams)
            try:
                process.wait(300)
            finally:
                process.kill()
            said = (stream.read_text() for stream in streams)
            return subprocess.CompletedProcess(arguments, process.returncode, *said)

    return run


@pytest.fixture
def pool():
    """The real pool that tests share: fast:2 and slow:6."""
    return RealPool(Path(os.environ["PSESWEEP_TEST_POOL"]))


@pytest.fixture
def start_pool():
    """Starts real pools of the test's own, for those that configure, fill or break one."""
    with ExitStack() as stack:

        def start(groups="fast:2 slow:6", extra="", **kind):
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            return stack.enter_context(private_pool(folder, groups, extra, **kind))

        yield start


@pytest.fixture
def drive(tmp_path, start_pool):
    """It needs `start_pool` only so that the pools outlive the commands."""
    with ExitStack() as stack:
        yield lambda pool=None, folder=tmp_path: stack.enter_context(
            closing(Driver(folder, pool, True))
        )


@pytest.fixture
def mock(drive):
    return drive()


@pytest.fixture
def real(drive, pool):
    return drive(pool)


@pytest.fixture(params=["mock", pytest.param("real", marks=pytest.mark.condor)])
def either(request):
    return request.getfixturevalue(request.param)


def pytest_runtest_setup(item):
    if item.get_closest_marker("condor") and "PSESWEEP_TEST_POOL" not in os.environ:
        pytest.skip("needs real HTCondor daemons: use tests/run")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("PSESWEEP_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may skip here: {report.longrepr}"
    return report


def pytest_collection_modifyitems(items):
    """Spreads the tests that wait for daemons evenly, so that the others fill their idle time."""
    waiting = [item for item in items if item.get_closest_marker("condor")]
    others = [item for item in items if not item.get_closest_marker("condor")]
    place = {item: n / len(kind) for kind in (waiting, others) for n, item in enumerate(kind)}
    items.sort(key=place.get)
