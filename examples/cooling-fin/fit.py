"""Fits the order of convergence to the rows of one cooling rate."""

import csv
import json
import math
import statistics
import sys

with open(sys.argv[1], newline="") as file:
    rows = list(csv.DictReader(file))
cells, errors = ([math.log(float(row[name])) for row in rows] for name in ("cells", "error"))
print(json.dumps({"order": -statistics.linear_regression(cells, errors).slope}))
