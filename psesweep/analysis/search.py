"""Picks the next points of a search, by Bayesian optimisation.

The first points are spread out, by Mitchell's best-candidate rule (1991). Each later one maximises
the acquisition function over random candidates and rounds of neighbours of the best, much as in
SMAC (Hutter, Hoos and Leyton-Brown, 2011), which needs no gradient and no list of the space.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from psesweep.analysis.acquisition import Models, Observations
from psesweep.analysis.features import Encoder
from psesweep.analysis.gaussian_process import squared_distances
from psesweep.analysis.neighbours import Neighbours
from psesweep.analysis.tuning import DEFAULT_TUNING, AnalysisTuning
from psesweep.model.arrays import Floats
from psesweep.model.search_space import Point, SearchSpace, candidate_batches, random_candidates

Key = tuple[str | None, ...]
Result = tuple[Point, float | None]
"""A point and its objective, to minimise. None, NaN and +∞ all stand for a failure."""


class Search:
    """All that it keeps are caches, so a new one resumes from the results. One thread at a time."""

    def __init__(
        self, space: SearchSpace, seed: int = 0, tuning: AnalysisTuning = DEFAULT_TUNING
    ) -> None:
        self._space, self._seed, self._tuning = space, seed, tuning
        self._encoder = Encoder(space.axes, tuning)
        self._neighbours = Neighbours(space.axes, tuning)
        self._models = Models(self._encoder, tuning)
        self._candidates: dict[Key, Floats | None] = {}

    def pick(
        self, count: int, results: Sequence[Result], pending: Sequence[Point] = ()
    ) -> list[dict[str, str]]:
        """Points that are neither among `results` nor `pending`; fewer if no more are left.

        `results` has the latest last. Points outside the space are ignored, and so are derived
        parameters.
        """
        taken = {self._key(point) for point in (*(point for point, _ in results), *pending)}
        inside = [(point, value) for point, value in results if self._candidate(point) is not None]
        finished = self._stacked(point for point, _ in inside)
        values = np.array([math.nan if v is None or v == math.inf else v for _, v in inside], float)
        running = self._stacked(pending)
        picked: list[dict[str, str]] = []
        while len(picked) < count:
            rng = np.random.default_rng([self._seed, len(taken)])
            best = self._next(Observations(finished, values, running), taken, rng)
            if not len(best):
                break
            picked += self._space.points(best)
            taken.add(self._key(picked[-1]))
            running = np.vstack([running, best])
        return picked

    def _next(self, seen: Observations, taken: set[Key], rng: np.random.Generator) -> Floats:
        """One candidate, or none."""
        tuning, measured = self._tuning, seen.values[~np.isnan(seen.values)]
        if (
            len(seen.values) >= tuning.least_results
            and len(seen.values) + len(seen.pending) >= tuning.least_spread_out
            and len(measured)
            and len(np.unique(seen.values)) > 1
        ):
            return self._most_promising(seen, taken, rng)
        return self._farthest(np.vstack([seen.candidates, seen.pending]), taken, rng)

    def _farthest(self, others: Floats, taken: set[Key], rng: np.random.Generator) -> Floats:
        free = self._any_free(self._tuning.spread_candidates, taken, rng)
        if len(free) < 2 or not len(others):
            return free[:1]
        encode = self._encoder
        squared = squared_distances(
            encode(free).coordinates, encode(others).coordinates, encode.weights[encode.groups]
        )
        return free[[squared.min(axis=1).argmax()]]

    def _most_promising(
        self, seen: Observations, taken: set[Key], rng: np.random.Generator
    ) -> Floats:
        tuning, worth = self._tuning, self._models.acquisition(seen, rng)

        def best_of(*parts: Floats) -> Floats:
            pool = np.vstack(parts)
            pool = pool[np.unique(pool @ rng.random(pool.shape[1]), return_index=True)[1]]
            ranked = pool[np.argsort(-worth(self._encoder(pool)), kind="stable")]
            return self._first_free(ranked, tuning.parents, taken)

        leaders = seen.candidates[np.argsort(seen.values, kind="stable")[: tuning.parents]]
        best = best_of(
            random_candidates(self._space.axes, tuning.random_candidates, rng),
            self._neighbours.of(leaders, tuning.neighbours, rng),
        )
        if not len(best):
            best = self._any_free(tuning.parents, taken, rng)
        for _ in range(tuning.rounds - 1 if len(best) else 0):
            best = best_of(best, self._neighbours.of(best, tuning.neighbours, rng))
        return best[:1]

    def _any_free(self, count: int, taken: set[Key], rng: np.random.Generator) -> Floats:
        """Up to `count` random candidates; none only if the space is exhausted."""
        free = self._first_free(random_candidates(self._space.axes, 8 * count, rng), count, taken)
        if not len(free):
            for batch in candidate_batches(self._space.axes, rng):
                if len(free := self._first_free(batch, count, taken)):
                    break
        return free

    def _first_free(self, candidates: Floats, count: int, taken: set[Key]) -> Floats:
        """The first that are allowed and new. Formulas are slow, so it looks no further."""
        free: list[Floats] = []
        start, size = 0, 2 * count
        while len(free) < count and start < len(candidates):
            part = candidates[start : start + size]
            part = part[self._space.allowed(part)]
            points = zip(part, self._space.points(part), strict=True)
            free += [candidate for candidate, point in points if self._key(point) not in taken]
            start, size = start + size, 4 * size
        return np.reshape(free[:count], (-1, candidates.shape[1]))

    def _key(self, point: Point) -> Key:
        return tuple(map(point.get, self._space.names))

    def _candidate(self, point: Point) -> Floats | None:
        if (key := self._key(point)) not in self._candidates:
            self._candidates[key] = self._space.candidate(point)
        return self._candidates[key]

    def _stacked(self, points: Iterable[Point]) -> Floats:
        inside = [found for found in map(self._candidate, points) if found is not None]
        return np.reshape(inside, (-1, len(self._space.axes))).astype(np.float64)
