"""The published schedulers on the Braun matrices.

    python -m tests.benchmarks.literature DATA_DIR [PLANNER ...] [--seconds 1]

DATA_DIR holds braun/u_*.0 and braun/reference.csv. Exits with 1 if a heuristic's makespan
differs from the reference file's.
"""

import argparse
import csv
import sys
import time
from pathlib import Path

import numpy as np

from psesweep.model.planning import Problem
from psesweep.planning import plan, planner_names

REFERENCE_HEURISTICS = ["min-min", "max-min", "mct", "olb", "met"]
ROUNDING = 0.00051  # The reference file has three decimals.


def read_instances(folder):
    """Each matrix as a problem, with its row of the reference file."""
    with (folder / "reference.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))
    slots = tuple(np.zeros((16, 1)))
    matrices = (np.loadtxt(folder / row["instance"], skiprows=1).reshape(-1, 16) for row in rows)
    return [(Problem(etc, slots), row) for etc, row in zip(matrices, rows, strict=True)]


def check_reference(instances):
    print("| Planner | Makespans that match | Largest difference |\n|---|--:|--:|")
    all_match = True
    for name in REFERENCE_HEURISTICS:
        column = name.replace("-", "_")
        errors = [abs(plan(p, name).makespan - float(row[column])) for p, row in instances]
        matches = sum(error < ROUNDING for error in errors)
        all_match &= matches == len(errors)
        print(f"| `{name}` | {matches} of {len(errors)} | {max(errors):.4f} |")
    return all_match


def compare(instances, names, seconds):
    print("\n| Planner | Mean gap | Worst gap | CPU seconds |")
    print("|---|--:|--:|--:|")
    bound = np.array([float(row["lp_bound"]) for _, row in instances])
    for name in names:
        began = time.process_time()
        plans = [plan(problem, name, seconds=seconds) for problem, _ in instances]
        spent = (time.process_time() - began) / len(plans)
        gap = [result.makespan for result in plans] / bound - 1
        cells = f"{gap.mean():.1%} | {gap.max():.1%} | {spent:.2f}"
        print(f"| `{name}` | {cells} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("planners", nargs="*", metavar="PLANNER", help="default: all")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each matrix and planner")
    arguments = parser.parse_args()
    instances = read_instances(arguments.data / "braun")
    all_match = check_reference(instances)
    compare(instances, arguments.planners or planner_names(), arguments.seconds)
    return 0 if all_match else 1


if __name__ == "__main__":
    sys.exit(main())
