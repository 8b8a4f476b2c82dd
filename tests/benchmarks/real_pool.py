"""Wall time on real HTCondor daemons: `psesweep submit` against plain `condor_submit`.

POOL_GROUPS="fast:4 slow:4" tests/with-pool python -m tests.benchmarks.real_pool [--pairs N]

The groups are 4 × apart in speed, which psesweep is not told. Jobs only sleep.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

REPLICATES = 6
SIZES = np.geomspace(1, 30, 10)
SIZES = [f"{size:.2f}" for size in SIZES * 40 / SIZES.mean()]
JOB = """#!/bin/sh
PATH=/usr/bin:/bin
if grep -q '^PoolName = "fast"' "$_CONDOR_MACHINE_AD"; then speed=4; else speed=1; fi
sleep "$(awk "BEGIN { print $1 / $speed }")"
"""
SWEEP = f"""command: ./job.sh {{{{ size }}}}
inputs: [job.sh]
parameters: {{size: [{", ".join(SIZES)}]}}
replicates: {REPLICATES}
pools:
  fast: {{constraint: 'PoolName == "fast"'}}
  slow: {{constraint: 'PoolName == "slow"'}}
"""
SUBMIT = f"""executable = job.sh
arguments = $(size)
log = plain.log
should_transfer_files = YES
queue {REPLICATES} size in ({", ".join(SIZES)})
"""


def timed(folder, *commands):
    # Claims left by the run before would spare this one its first negotiation.
    time.sleep(10)
    began = time.perf_counter()
    for command in commands:
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def pair():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in (("job.sh", JOB), ("sweep.yaml", SWEEP), ("plain.sub", SUBMIT)):
            (folder / file).write_text(text)
        (folder / "job.sh").chmod(0o755)
        steered = timed(folder, [sys.executable, "-m", "psesweep", "submit", "sweep.yaml"])
        plain = timed(folder, ["condor_submit", "plain.sub"], ["condor_wait", "plain.log"])
    return plain, steered


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=3)
    ratios = []
    print("| Plain, s | psesweep, s | Ratio |")
    for _ in range(parser.parse_args().pairs):
        plain, steered = pair()
        ratios.append(steered / plain)
        print(f"| {plain:.0f} | {steered:.0f} | {ratios[-1]:.2f} |", flush=True)
    print(f"Geometric mean: {np.exp(np.log(ratios).mean()):.2f}")


if __name__ == "__main__":
    main()
