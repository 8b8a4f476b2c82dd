"""The search's model: Gaussian process regression (Rasmussen and Williams, 2006, chapter 2).

The kernel is a constant, plus main effects, plus a Matérn 5/2 term with a length scale for each
feature. The main effects carry what a value did in one place to the whole space.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from psesweep.analysis.features import Encoder, Features
from psesweep.analysis.likelihood import cholesky, fit_hyperparameters, matern, matern_slope
from psesweep.analysis.tuning import AnalysisTuning
from psesweep.model.arrays import Floats


@dataclass(frozen=True, eq=False)
class Kernel:
    weights: Floats
    """For each coordinate, 1 / length scale²."""
    variance: float
    main_variance: float
    noise: float

    def between(self, first: Features, second: Features) -> Floats:
        squared = squared_distances(first.coordinates, second.coordinates, self.weights)
        main: Floats = first.basis @ (self.main_variance * second.basis.T)
        return self.variance * matern(squared) + main + 1

    def at(self, features: Features) -> Floats:
        main: Floats = np.einsum("ij,ij->i", features.basis, features.basis)
        return self.variance + self.main_variance * main + 1


def squared_distances(first: Floats, second: Floats, weights: Floats) -> Floats:
    squared: Floats = first @ (-2 * weights * second).T
    squared += (first**2 @ weights)[:, None]
    squared += second**2 @ weights
    return np.maximum(squared, 0, out=squared)


def fit_kernel(
    features: Features, values: Floats, encoder: Encoder, tuning: AnalysisTuning
) -> Kernel:
    coordinates, groups = features.coordinates, encoder.groups
    main, identity = features.basis @ features.basis.T, np.eye(len(values))

    def kernel_of(hyper: Floats) -> Kernel:
        return Kernel(hyper[:-3][groups], hyper[-3], hyper[-2], hyper[-1] + tuning.least_noise)

    def covariance(hyper: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        kernel = kernel_of(hyper)
        squared = squared_distances(coordinates, coordinates, kernel.weights)
        local = matern(squared)

        def slopes(outer: Floats) -> Floats:
            pull = outer * matern_slope(squared)
            # The sum over pairs of pull × (difference in a coordinate)², without listing pairs.
            spread = pull.sum(0) @ coordinates**2 - (coordinates * (pull @ coordinates)).sum(0)
            by_weight = 2 * kernel.variance * np.bincount(groups, spread)
            rest = [np.vdot(outer, local), np.vdot(outer, main), np.trace(outer)]
            plain: Floats = np.concatenate([by_weight, rest])
            return hyper * plain

        matrix = kernel.variance * local + kernel.main_variance * main + kernel.noise * identity
        return matrix + 1, slopes

    medians = [*encoder.weights, 1.0, tuning.main_effect_variance, tuning.noise_variance]
    sigmas = [tuning.weight_sigma] * len(encoder.weights)
    sigmas += [tuning.variance_sigma, tuning.weight_sigma, tuning.noise_sigma]
    return kernel_of(
        fit_hyperparameters(
            covariance, values, np.array(medians), np.array(sigmas), tuning.fit_iterations
        )
    )


class Posterior:
    """`values` belong to the first of the `known` points.

    The others are taken to give what the model predicts, which leaves its mean as it is and makes
    it surer near them: the kriging believer of Ginsbourger, Le Riche and Carraro (2010).
    """

    def __init__(self, kernel: Kernel, known: Features, values: Floats) -> None:
        from scipy.linalg import lapack

        self.kernel, self.values, self._known = kernel, values, known
        matrix = kernel.between(known, known)
        factor = cholesky(matrix + kernel.noise * np.eye(len(known)))
        self._whitening: Floats = lapack.dtrtri(factor, lower=True)[0]
        measured = self._whitening[: len(values), : len(values)]
        self._coefficients = measured.T @ (measured @ values)
        self.fitted: Floats = values - kernel.noise * self._coefficients
        """The mean at each point that has a value."""

    def predict(self, features: Features) -> tuple[Floats, Floats]:
        """The mean and the variance, without noise."""
        cross = self.kernel.between(features, self._known)
        whitened = cross @ self._whitening.T
        variance = self.kernel.at(features) - np.einsum("ij,ij->i", whitened, whitened)
        mean = cross[:, : len(self._coefficients)] @ self._coefficients
        return mean, np.maximum(variance, 1e-12)

    def left_out(self) -> tuple[Floats, Floats]:
        """Each value's mean and variance, with noise, given only the other values."""
        measured = self._whitening[: len(self.values), : len(self.values)]
        variance = 1 / np.einsum("ij,ij->j", measured, measured)
        return self.values - self._coefficients * variance, variance
