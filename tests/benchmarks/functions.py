"""What `function` and `software` cost, on real daemons.

tests/with-pool python -m tests.benchmarks.functions [overhead] [virtual] [conda]

`conda` makes an environment with micromamba, and so downloads Python and NumPy.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing
from pathlib import Path
from statistics import median

from psesweep import Study
from psesweep.model.inputs import SNAPSHOTS
from tests.driving import Driver, wait_until
from tests.functions.environments import make_environment
from tests.pools import RealPool

JOBS = 6
QUEUED = "SELECT 1 FROM attempts WHERE state IN ('queued', 'held') AND handle IS NOT NULL"
MODEL = """
import numpy

def simulate(x):
    return {"norm": numpy.linalg.norm([3 * x, 4 * x]), "numpy": numpy.__file__}
"""


def overhead(folder):
    """One job at a time: what its script measures around the command, and the whole `submit`."""
    (folder / "model.py").write_text("def square(x):\n    return x * x\n")
    kinds = {
        "command: echo": {"command": "echo 'y: {{ x * x }}'"},
        "command: script": {"command": "python3 model.py {{ x }}", "inputs": "model.py"},
        "function: file": {"function": "model.py:square"},
        "function: object": {"function": lambda x: x * x},
    }
    for number, (kind, keys) in enumerate(kinds.items()):
        common = {"name": f"s{number}", "parameters": {"x": range(JOBS)}, "max_running": 1}
        with chdir(folder):
            study = Study(keys | common, notify=lambda _: None)
        began = time.monotonic()
        assert study.submit().succeeded
        whole = (time.monotonic() - began) / JOBS
        seconds = [row["runtime"] for row in study.results()]
        print(
            f"{kind}: median {median(seconds):.2f} s, longest {max(seconds):.2f} s, "
            f"{whole:.1f} s a job in all",
            flush=True,
        )


def virtual(folder):
    out_of_reach("virtual", make_environment(folder / "env", "numpy"))


def conda(folder):
    create = ["micromamba", "create", "-yq", "-p", folder / "env", "-c", "conda-forge"]
    subprocess.run([*create, "python=3.12", "numpy"], check=True, stdout=subprocess.DEVNULL)
    out_of_reach("conda", folder / "env")


def out_of_reach(kind, environment):
    """The job is held until the environment has been moved away."""
    folder, pool = environment.parent, RealPool(Path(os.environ["PSESWEEP_TEST_POOL"]))
    (folder / "model.py").write_text(MODEL)
    with closing(Driver(folder, pool)) as driver:
        sweep = "function: model.py:simulate\nsoftware: env\ncondor: {hold: true}\n"
        queueing = []
        for values in ([1], [1, 2]):
            driver.write(f"{sweep}parameters: {{x: {values}}}\n")
            began, submit = time.monotonic(), driver.start("submit")
            wait_until(lambda: driver.stored(QUEUED))
            queueing.append(time.monotonic() - began)
            environment.rename(folder / "away")
            pool.tool("condor_release", "-constraint", f'PsesweepStudy == "{driver.tag}"')
            pool.tool("condor_reschedule")
            driver.finish(submit)
            (folder / "away").rename(environment)
        rows = driver.json("results")
        assert [row["norm"] for row in rows] == [5, 10]
        assert all("/execute/" in row["numpy"] for row in rows)
        attempts = [driver.attempts(row["id"])[0] for row in rows]
        on_slot = median(a["ended"] - a["started"] - a["runtime"] for a in attempts)
        stored = sum(file.stat().st_size for file in driver.study.glob(f"{SNAPSHOTS}/*/*"))
        print(
            f"{kind}: {stored / 2**20:.0f} MB stored, queued after {queueing[0]:.1f} s and then "
            f"{queueing[1]:.1f} s, {on_slot:.1f} s on the slot beside the function",
            flush=True,
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or ("overhead", "virtual", "conda"):
        with tempfile.TemporaryDirectory() as scratch:
            {"overhead": overhead, "virtual": virtual, "conda": conda}[name](Path(scratch))
