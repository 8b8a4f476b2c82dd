"""For each insulation, the rank correlation of each sampled input with the heat loss.

Usage: python3 rank.py RESULTS.csv
"""

import csv
import sys
from collections import defaultdict

INPUTS = ("thickness", "wind", "fluid")


def ranks(rows, column):
    values = [float(row[column]) for row in rows]
    ordered = sorted(values)
    return [ordered.index(value) for value in values]


def spearman(rows, column):
    count, losses = len(rows), ranks(rows, "loss")
    squares = sum((rank - losses[row]) ** 2 for row, rank in enumerate(ranks(rows, column)))
    return 1 - 6 * squares / (count * (count**2 - 1))


if __name__ == "__main__":
    groups = defaultdict(list)
    with open(sys.argv[1], encoding="utf-8", newline="") as table:
        for job in csv.DictReader(table):
            if job["loss"]:
                groups[job["insulation"]].append(job)
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["insulation", *INPUTS])
    for insulation, jobs in groups.items():
        output.writerow([insulation, *(f"{spearman(jobs, name):.2f}" for name in INPUTS)])
