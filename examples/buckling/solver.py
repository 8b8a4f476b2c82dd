"""The buckling load of a tapered round column with pinned ends, by Vianello's iteration.

Usage: python3 solver.py DECK
"""

import json
import math
import sys


def read_deck(path):
    with open(path, encoding="utf-8") as deck:
        entries = [line.split() for line in deck if line.strip() and not line.startswith("#")]
    return {key: float(value) for key, value in entries}


def stiffness(deck, height):
    """EI at a height from 0 (the foot) to 1 (the top)."""
    diameter = deck["foot_diameter"] * (1 - height) + deck["top_diameter"] * height
    return deck["modulus"] * math.pi * diameter**4 / 64


def deflection(heights, curvatures):
    """Integrate the curvature twice, with no deflection at either end."""
    step = heights[0]
    pairs = list(zip(heights, curvatures))  # noqa: B905 - workers may have Python 3.9
    return [
        step * sum((s * (1 - x) if s < x else x * (1 - s)) * curvature for s, curvature in pairs)
        for x in heights
    ]


def buckling_load(deck):
    """Bend the column by its own shape until the shape repeats. The load is what keeps its size."""
    segments = int(deck["segments"])
    heights = [node / segments for node in range(1, segments)]
    shape, load = [x * (1 - x) for x in heights], 0.0
    while True:
        curvatures = [shape[node] / stiffness(deck, x) for node, x in enumerate(heights)]
        bent = deflection(heights, curvatures)
        previous, load = load, sum(shape) / sum(bent)
        if abs(load - previous) < 1e-9 * load:
            return load / deck["length"] ** 2
        shape = [load * offset for offset in bent]


def euler_load(deck):
    """Euler's formula. It is exact for a cone too, with the geometric mean of the ends' EI."""
    return math.pi**2 * math.sqrt(stiffness(deck, 0) * stiffness(deck, 1)) / deck["length"] ** 2


if __name__ == "__main__":
    column = read_deck(sys.argv[1])
    found, exact = buckling_load(column), euler_load(column)
    error = float(f"{abs(found / exact - 1):.3g}")
    print(json.dumps({"load": round(found, 3), "euler": round(exact, 3), "error": error}))
