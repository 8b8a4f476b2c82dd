"""Time, memory and gap of the whole `psesweep plan` command, on 10 pools of 360 slots.

python -m tests.benchmarks.plan_command [--jobs N]... [--history N]

Every job is a point of its own. `psesweep expand` on the same file is timed beside it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

SPEEDS = np.linspace(1, 4, 10).round(2)
SWEEP = """command: ./solve {{{{ mesh }}}} {{{{ steps }}}} {{{{ solver }}}}
parameters:
  mesh: {{range: [51, 300, 1]}}
  steps: {{range: [1001, {last_steps}, 1]}}
  solver: [a, b, c, d]
estimate: (mesh / 100) ** 2 * steps
pools:
"""


def write_sweep(folder, jobs, history):
    steps = jobs // 1000
    text = SWEEP.format(last_steps=1000 + steps)
    text += "".join(f"  p{i}: {{speed: {speed}, slots: 360}}\n" for i, speed in enumerate(SPEEDS))
    if history:
        text += "history: history.csv\n"
        (folder / "history.csv").write_text("\n".join(timings(history, steps)))
    (folder / "sweep.yaml").write_text(text)


def timings(count, most_steps):
    """Each solver has its own speed on each pool."""
    rng = np.random.default_rng(0)
    affinity = rng.lognormal(0, 0.3, (4, len(SPEEDS))) / SPEEDS
    yield "mesh,steps,solver,pool,seconds"
    runs = rng.integers([51, 1, 0, 0], [301, most_steps, 4, len(SPEEDS)], (count, 4))
    for mesh, steps, solver, pool in runs:
        seconds = (mesh / 100) ** 2.2 * (1000 + steps) * affinity[solver, pool]
        yield f"{mesh},{1000 + steps},{'abcd'[solver]},p{pool},{seconds * rng.lognormal(0, 0.1)}"


def run(command, folder):
    """Wall seconds, CPU seconds and peak MB."""
    began = time.perf_counter()
    arguments = [sys.executable, "-m", "psesweep", command, "sweep.yaml", "-o", f"{command}.json"]
    _, status, usage = os.wait4(subprocess.Popen(arguments, cwd=folder).pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def gap(file):
    """Reads only the head, since a parent's size counts towards its next child's peak."""
    with open(file) as stream:
        plan = json.loads(stream.read(200).split(', "forecast"')[0] + "}")
    return plan["makespan"] / plan["lower_bound"] - 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, action="append", help="a multiple of 1000")
    parser.add_argument("--history", type=int, default=0, help="this many earlier timings")
    options = parser.parse_args()
    print("| Jobs | Gap | plan, s | CPU s | MB | expand, s | CPU s | MB |")
    for jobs in options.jobs or (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_sweep(folder, jobs, options.history)
            figures = [f"{f:.1f}" for command in ("plan", "expand") for f in run(command, folder)]
            print(f"| {jobs} | {gap(folder / 'plan.json'):.2%}", *figures, sep=" | ", end=" |\n")


if __name__ == "__main__":
    main()
