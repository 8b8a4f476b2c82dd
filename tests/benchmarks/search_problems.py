"""The spaces on which searches are compared. Each objective is to be minimised."""

import csv
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tests.search_spaces import space_of


@dataclass
class Problem:
    name: str
    truth: Callable
    """From a point to its value without noise, or None where the job fails."""
    best: float
    runs: int
    at_once: int
    grid: dict = field(default_factory=dict)
    """Each parameter's values, as text."""
    dimensions: int = 0
    """Continuous parameters x0, x1, ... from 0 to 1."""
    rows: list | None = None
    """If not every combination is valid, those that are."""
    noise: float = 0.0
    relative: bool = True

    @cached_property
    def space(self):
        if self.rows:
            return space_of(table="\n".join(map(",".join, [self.grid, *self.rows])))
        drawn = {f"x{place}": {"uniform": [0, 1]} for place in range(self.dimensions)}
        return space_of(f"parameters: {json.dumps(self.grid)}", json.dumps(drawn))

    def observed(self, point, rng):
        value = self.truth(point)
        return None if value is None else value * np.exp(self.noise * rng.normal())

    def excess(self, results):
        """Of the true value of the point that looked best; in per cent if `relative`."""
        point, _ = min((r for r in results if r[1] is not None), key=lambda result: result[1])
        value = self.truth(point)
        return 100 * (value / self.best - 1) if self.relative else value - self.best


def _tabled(name, rows, parameters, column, runs, at_once):
    values = {tuple(row[p] for p in parameters): float(row[column]) for row in rows}
    grid = {p: _ordered({row[p] for row in rows}) for p in parameters}

    def truth(point):
        return values.get(tuple(point[p] for p in parameters))

    return Problem(name, truth, min(values.values()), runs, at_once, grid, rows=list(values))


def _ordered(texts):
    return sorted(texts, key=float if all(text.isdigit() for text in texts) else str)


def _read(path):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    timed = [name for name in rows[0] if name.startswith("seconds.")]
    return rows, [name for name in rows[0] if name not in timed], timed


def gpus(data, seed):
    rows, parameters, timed = _read(data / "dedispersion-gpus.csv")
    return [_tabled(c.removeprefix("seconds."), rows, parameters, c, 160, 16) for c in timed]


def x264(data, seed):
    """Each video's 201 settings, on the clusters in turn."""
    rows, (_, *parameters), timed = _read(data / "x264-grid5000.csv")
    videos = dict.fromkeys(row["video"] for row in rows)
    return [
        _tabled(video, [r for r in rows if r["video"] == video], parameters, column, 30, 4)
        for video, column in zip(videos, timed * 2, strict=False)
    ]


def _branin(u):
    x, y = 15 * u[0] - 5, 15 * u[1]
    valley = y - 5.1 * x**2 / (4 * np.pi**2) + 5 * x / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x) + 10


_HARTMANN_A = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_HARTMANN_P = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def _hartmann(u):
    return -np.array([1, 1.2, 3, 3.2]) @ np.exp(-(_HARTMANN_A * (u - _HARTMANN_P) ** 2).sum(1))


def _rosenbrock(u):
    x = 15 * u - 5
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()


def _rastrigin(u):
    x = 10.24 * u - 4  # this and Ackley's are off centre, as some samplers try the centre first
    return (10 + x**2 - 10 * np.cos(2 * np.pi * x)).sum()


def _styblinski_tang(u):
    x = 10 * u - 5
    return (x**4 - 16 * x**2 + 5 * x).sum() / 2


def _ackley(u):
    x = 50 * u - 18
    bowl = 20 * np.exp(-0.2 * np.sqrt((x**2).mean()))
    return 20 + np.e - bowl - np.exp(np.cos(2 * np.pi * x).mean())


def functions(data, seed):
    def problem(name, function, dimensions, best, runs):
        def truth(point):
            return float(function(np.array([float(point[f"x{i}"]) for i in range(dimensions)])))

        name = f"{name} {dimensions}"
        return Problem(name, truth, best, runs, 8, dimensions=dimensions, relative=False)

    return [
        problem("Branin", _branin, 2, 0.397887, 50),
        problem("Rosenbrock", _rosenbrock, 4, 0, 100),
        problem("Rastrigin", _rastrigin, 5, 0, 100),
        problem("Hartmann", _hartmann, 6, -3.32237, 100),
        problem("Styblinski-Tang", _styblinski_tang, 8, -39.16617 * 8, 100),
        problem("Ackley", _ackley, 10, 0, 100),
    ]


def rough(data, seed):
    """Each seed has landscapes of its own."""
    return [_rough(kind, seed) for kind in ("region", "scattered", "both")]


def _rough(invalid, seed):
    """A runtime on a grid of 147,456 points, 30% of them invalid, measured with 3% noise.

    Its logarithm sums a broad bowl, jagged effects of single parameters and of pairs, three narrow
    wells away from the bowl's centre, and a term of each point's own.
    """
    rng = np.random.default_rng([seed, zlib.crc32(invalid.encode())])
    shape = (16, 12, 8, 8, 4, 3)
    axes = np.meshgrid(*(np.linspace(0, 1, size) for size in shape), indexing="ij", sparse=True)

    def distance():
        return sum((axis - rng.random()) ** 2 for axis in axes[:4])

    def jagged(*places):
        return rng.normal(size=[size if p in places else 1 for p, size in enumerate(shape)])

    log = 0.8 * distance() + 0.04 * rng.normal(size=shape)
    log = log + sum(0.1 * jagged(place) for place in range(6))
    log = log + sum(0.08 * jagged(*rng.choice(6, 2, replace=False)) for _ in range(4))
    log = log - sum(0.6 * np.exp(-distance() / (2 * 0.15**2)) for _ in range(3))
    load = sum(rng.uniform(0.3, 1) * axis for axis in axes[:4]) + np.zeros(shape)
    in_region = {"region": 0.3, "scattered": 0.0, "both": 0.15}[invalid]
    fails = load > np.quantile(load, 1 - in_region)
    fails |= rng.random(shape) < (0.3 - in_region) / (1 - in_region)
    seconds = np.where(fails, np.nan, np.exp(log))
    grid = {
        "a": [str(16 * n) for n in range(1, 17)],
        "b": [str(n) for n in range(1, 13)],
        "c": [str(2**n) for n in range(8)],
        "d": [str(n) for n in range(8)],
        "e": ["red", "green", "blue", "grey"],
        "f": ["row", "column", "tile"],
    }

    def truth(point):
        value = seconds[tuple(values.index(point[name]) for name, values in grid.items())]
        return None if np.isnan(value) else float(value)

    return Problem(invalid, truth, float(np.nanmin(seconds)), 120, 8, grid, noise=0.03)


FAMILIES = {"gpus": gpus, "x264": x264, "functions": functions, "rough": rough}
