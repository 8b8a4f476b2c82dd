"""The runs that adaptive replicates need, and how often their intervals hold the true mean.

python -m tests.benchmarks.replicates [--first-seed N] [--seeds N]

Each seed has 100 points of mean 10, whose σ spans a factor of 10. The peer is the fixed count at
which the noisiest point's interval is as narrow as asked, given its true σ.
"""

import argparse
from itertools import count

import numpy as np
from scipy.special import stdtrit

from psesweep.analysis.replicates import half_width, replicates_wanted
from psesweep.model.precision import Precision

MEAN, POINTS, MOST = 10, 100, 2000
NOISES = {
    "normal": lambda rng: rng.normal(size=MOST),
    "exponential": lambda rng: rng.exponential(size=MOST) - 1,
}
SPREADS = {"geometric": np.geomspace(0.1, 1, POINTS), "even": np.linspace(0.1, 1, POINTS)}
CASES = [
    # noise, spread of σ, within, min
    ("normal", "geometric", 0.02, 4),
    ("normal", "even", 0.02, 4),
    ("normal", "geometric", 0.01, 4),
    ("normal", "geometric", 0.04, 4),
    ("exponential", "geometric", 0.02, 4),
    ("exponential", "geometric", 0.01, 4),
    ("exponential", "geometric", 0.01, 30),
]


def adaptive(values, precision):
    """The replicates with the smallest values always finish first."""
    finished, pending = [], []
    while True:
        wanted = replicates_wanted(values[sorted(finished)].tolist(), len(pending), 0, precision)
        pending += range(len(finished) + len(pending), wanted)
        if not pending:
            return values[:wanted]
        pending.sort(key=values.__getitem__)
        half = (len(pending) + 1) // 2
        finished, pending = finished + pending[:half], pending[half:]


def covers(values):
    return abs(values.mean() - MEAN) <= half_width(values.tolist())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=30)
    given = parser.parse_args()
    print(
        "| Noise | σ | Within | Min | Fixed count | Mean runs | Ratio | Covered | Fixed: covered |"
    )
    for noise, spread, within, least in CASES:
        fixed = next(n for n in count(2) if stdtrit(n - 1, 0.975) / n**0.5 <= within * MEAN)
        rows = []
        for seed in range(given.first_seed, given.first_seed + given.seeds):
            rng = np.random.default_rng(seed)
            for sigma in SPREADS[spread]:
                values = MEAN + sigma * NOISES[noise](rng)
                used = adaptive(values, Precision(within, True, least, MOST))
                rows.append([len(used), covers(used), covers(values[:fixed])])
        runs, covered, fixed_covered = np.mean(rows, axis=0)
        print(
            f"| {noise} | {spread} | {within:.0%} | {least} | {fixed} | {runs:.1f} "
            f"| {runs / fixed:.2f} | {covered:.1%} | {fixed_covered:.1%} |"
        )


if __name__ == "__main__":
    main()
