"""Pheromone, kept as in the MAX-MIN ant system (Stützle and Hoos, 2000)."""

import numpy as np

from psesweep.model.arrays import Floats, Ints

EVAPORATION = 0.3
FLOOR = 0.02
"""The ceiling is 1. Between them, no choice becomes certain or impossible."""


class Trails:
    """One level for each job and pool."""

    def __init__(self, lasting: Floats) -> None:
        self.level = np.clip(lasting, FLOOR, 1.0)

    def reinforce(self, pool: Ints) -> None:
        """Evaporate everywhere, and let one ant deposit along its assignment."""
        self.level *= 1 - EVAPORATION
        self.level[np.arange(len(pool)), pool] += EVAPORATION
        np.maximum(self.level, FLOOR, out=self.level)
