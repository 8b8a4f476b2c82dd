"""Solves T'' = m² T with T(0) = 1 and an insulated tip, by finite volumes."""

import json
import math
import sys
from itertools import pairwise
from pathlib import Path

nodes, m = list(map(float, Path(sys.argv[1]).read_text().split())), float(sys.argv[2])
widths = [right - left for left, right in pairwise(nodes)]

# From the tip to the base, each cell's flux carries all the heat that is lost beyond it.
temperature, flux = [1.0], m**2 * widths[-1] / 2
for width, before in zip(widths[::-1], [*widths[-2::-1], 0], strict=True):
    temperature.append(temperature[-1] + flux * width)
    flux += m**2 * temperature[-1] * (width + before) / 2
profile = list(zip(nodes, (t / temperature[-1] for t in temperature[::-1]), strict=True))

Path("profile.csv").write_text("x,temperature\n" + "".join(f"{x},{t}\n" for x, t in profile))
error = max(abs(t - math.cosh(m * (1 - x)) / math.cosh(m)) for x, t in profile)
print(json.dumps({"error": error}))
