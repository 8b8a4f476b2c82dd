"""Prints the nodes of a mesh on [0, 1] that is finer at the fin's hot base."""

import math
import sys

cells = int(sys.argv[1])
for node in range(cells + 1):
    print(math.expm1(2 * node / cells) / math.expm1(2))
