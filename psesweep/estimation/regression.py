"""Gaussian-process regression of log runtime on a point and a pool."""

from dataclasses import dataclass

import numpy as np

from psesweep.estimation.censoring import left_out, stand_ins
from psesweep.estimation.features import Space
from psesweep.estimation.kernel import Inputs, Kernel, KernelLearner, invert
from psesweep.model.arrays import Bools, Floats, Ints
from psesweep.model.estimates import Z80

_CHUNK_CELLS = 200_000
_RELEARN_GROWTH = 1.4
_FIRST_STEPS, _LATER_STEPS = 30, 10
_TRUST_VARIANCE = 0.25
_USELESS_BLUR = 20.0


@dataclass(frozen=True, eq=False)
class Sample:
    """Runs, one entry each."""

    point: Ints
    pool: Ints
    excess: Floats
    """Log runtime, less what the guides say."""
    finished: Bools
    """Otherwise `excess` is a lower bound."""
    guides: Floats
    """(runs, guides): parts of the prior guess, each of which may prove too strong or weak."""

    def __getitem__(self, index: Ints | Bools) -> "Sample":
        return Sample(*(column[index] for column in vars(self).values()))


class Posterior:
    """What some runs say about all others."""

    def __init__(self, space: Space, kernel: Kernel, sample: Sample) -> None:
        self._space, self._kernel = space, kernel
        covariance = kernel.among(Inputs.at(space, sample.point), sample.pool)
        doubt = _TRUST_VARIANCE * sample.guides @ sample.guides.T
        values, blur = _fill_in(covariance + doubt, sample)
        telling = np.flatnonzero(blur < _USELESS_BLUR)
        self.used = telling[np.argsort(sample.pool[telling], kind="stable")]
        """The sample's entries that count, by pool. The arrays below follow it."""
        self.sample, self.blur = sample[self.used], blur[self.used]
        self._inputs = Inputs.at(space, self.sample.point)
        self._precision, _ = invert(covariance[np.ix_(self.used, self.used)] + np.diag(self.blur))
        self.correction = _correct_guides(self.sample.guides, self._precision, values[self.used])
        """(guides,) how much more of each guide the runs call for."""
        self.values = values[self.used] - self.sample.guides @ self.correction
        self._weights = self._precision @ self.values
        self.others_mean, variance = left_out(self._precision, self.values, self.blur)
        misses = np.abs(self.values - self.others_mean) / np.sqrt(variance)
        self._calibration = _calibration(misses[self.sample.finished])
        self.others_sigma = self._calibration * np.sqrt(variance)
        self.noise = self._calibration * float(np.sqrt(kernel.noise[0] + kernel.label[0]))

    def predict(self, points: Ints, pools: int) -> tuple[Floats, Floats]:
        """(points, pools) mean and standard deviation of one more run's excess."""
        mean, variance = np.empty((2, len(points), pools))
        step = _CHUNK_CELLS // max(len(self.used), 1)
        for start in range(0, len(points), step):
            chunk = slice(start, start + step)
            self._predict_into(mean[chunk], variance[chunk], points[chunk])
        return mean, self._calibration * np.sqrt(np.maximum(variance, 1e-6))

    def _predict_into(self, mean: Floats, variance: Floats, points: Ints) -> None:
        """The pools share the costly product, so ten cost little more than one."""
        inputs = Inputs.at(self._space, points)
        shared, within = self._kernel.between(inputs, self._inputs)
        solved = shared @ self._precision
        mean[:] = (shared @ self._weights)[:, None]
        variance[:] = (self._kernel.variance(inputs) - np.vecdot(shared, solved))[:, None]
        edges = np.searchsorted(self.sample.pool, np.arange(mean.shape[1] + 1))
        for pool in range(mean.shape[1]):
            own = slice(edges[pool], edges[pool + 1])
            extra = within[:, own]
            mean[:, pool] += extra @ self._weights[own]
            explained = 2 * solved[:, own] + extra @ self._precision[own, own]
            variance[:, pool] -= np.vecdot(extra, explained)


class Regression:
    """Fits samples of one space, and learns its kernel anew whenever they have grown enough."""

    def __init__(self, space: Space, surprise: float, lesson_size: int) -> None:
        self._space = space
        self._learner = KernelLearner(space, surprise)
        self._lesson_size = lesson_size
        self._learned_from = 0

    def fit(self, sample: Sample, evidence: int) -> Posterior:
        """`evidence` counts the finished runs from which the sample was drawn."""
        posterior = Posterior(self._space, self._learner.kernel, sample)
        if evidence < max(3, _RELEARN_GROWTH * self._learned_from):
            return posterior
        lesson = np.random.default_rng(0).permutation(len(posterior.used))[: self._lesson_size]
        self._learner.learn(
            Inputs.at(self._space, posterior.sample.point[lesson]),
            posterior.sample.pool[lesson],
            posterior.values[lesson],
            posterior.blur[lesson],
            _LATER_STEPS if self._learned_from else _FIRST_STEPS,
        )
        self._learned_from = evidence
        return Posterior(self._space, self._learner.kernel, sample)


def _fill_in(covariance: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """A value for each run, and the variance with which it stands in for a bound."""
    from scipy.linalg import cholesky, solve_triangular

    values, blur = sample.excess.copy(), np.zeros(len(sample.excess))
    done, cut = np.flatnonzero(sample.finished), np.flatnonzero(~sample.finished)
    if not len(cut):
        return values, blur
    factor = cholesky(covariance[np.ix_(done, done)].T, lower=True, check_finite=False)
    sides = np.column_stack([values[done], covariance[np.ix_(done, cut)]])
    solved = solve_triangular(factor, sides, lower=True, check_finite=False)
    mean = solved[:, 1:].T @ solved[:, 0]
    remaining = covariance[np.ix_(cut, cut)] - solved[:, 1:].T @ solved[:, 1:]
    near = values[cut] > mean - 2.5 * np.sqrt(remaining.diagonal())
    blur[cut] = np.inf
    if near.any():
        telling, among = cut[near], np.ix_(near, near)
        values[telling], blur[telling] = stand_ins(mean[near], remaining[among], values[telling])
    return values, blur


def _correct_guides(guides: Floats, precision: Floats, values: Floats) -> Floats:
    weighted = guides.T @ precision
    prior = np.eye(guides.shape[1]) / _TRUST_VARIANCE
    return np.asarray(np.linalg.solve(weighted @ guides + prior, weighted @ values))


def _calibration(misses: Floats) -> float:
    """The factor on σ that makes 80% intervals hold 80% of runs left out, given enough runs."""
    if not len(misses):
        return 1.0
    weight = len(misses) / (len(misses) + 30)
    # The kernel was learned from these same runs, which flatters it, and the more so for few.
    flattery = 1 + 2.5 / np.sqrt(len(misses))
    return float(weight * flattery * np.quantile(misses, 0.8) / Z80 + 1 - weight)
