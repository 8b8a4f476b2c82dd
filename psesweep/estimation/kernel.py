"""How alike two runs' log runtimes are expected to be, and learning that from the runs.

The covariance has a part that all pools share, and a part that holds only within a pool. Each is a
linear term, for trends and steps that add up, plus a term that decays with distance, for
parameters that interact. Every feature has its own weight in each.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from psesweep.estimation.features import Space
from psesweep.model.arrays import Floats, Ints

_LEVEL_VARIANCE = 2.0
_LEAST_NOISE = 1e-4


class Inputs(NamedTuple):
    features: Floats
    """(points, features)"""
    labels: Ints
    """(labels, points)"""

    @classmethod
    def at(cls, space: Space, points: Ints) -> "Inputs":
        return cls(space.features(points), space.labels(points))


@dataclass(frozen=True, eq=False)
class Kernel:
    """Variances, apart from `decay`. The first three hold one entry a feature."""

    slope: Floats
    pool_slope: Floats
    decay: Floats
    label: Floats
    bend: Floats
    """(2,) of the decaying term: shared, and within a pool."""
    pool_level: Floats
    noise: Floats

    def between(self, these: Inputs, those: Inputs) -> tuple[Floats, Floats]:
        """(these, those) covariances: on any two pools, and the extra on the same pool."""
        nearness = self.nearness(these.features, those.features)
        shared = (these.features * self.slope) @ those.features.T
        shared += _LEVEL_VARIANCE
        shared += self.bend[0] * nearness
        for variance, ours, theirs in zip(self.label, these.labels, those.labels, strict=True):
            np.add(shared, variance, out=shared, where=ours[:, None] == theirs)
        within = (these.features * self.pool_slope) @ those.features.T
        within += self.pool_level
        nearness *= self.bend[1]
        within += nearness
        return shared, within

    def among(self, runs: Inputs, pool: Ints) -> Floats:
        """(runs, runs) covariance, noise included."""
        shared, within = self.between(runs, runs)
        np.add(shared, within, out=shared, where=pool[:, None] == pool)
        shared[np.diag_indices_from(shared)] += self.noise + _LEAST_NOISE
        return shared

    def variance(self, runs: Inputs) -> Floats:
        """(runs,) the diagonal of `among`."""
        constant = self.label.sum() + self.bend.sum() + self.pool_level + self.noise
        linear = runs.features**2 @ (self.slope + self.pool_slope)
        return np.asarray(linear + constant + _LEVEL_VARIANCE + _LEAST_NOISE)

    def nearness(self, these: Floats, those: Floats) -> Floats:
        exponent = (these * (2 * self.decay)) @ those.T
        exponent -= (these**2 @ self.decay)[:, None]
        exponent -= those**2 @ self.decay
        return np.asarray(np.exp(exponent, out=exponent))

    def gradient(self, runs: Inputs, pool: Ints, pull: Floats) -> Floats:
        """The gradient of sum(`pull` × `among`) by the log of each field, in order."""
        x = runs.features
        nearness = self.nearness(x, x)
        pull_within = pull * (pool[:, None] == pool)
        near, near_within = pull * nearness, pull_within * nearness
        bent = self.bend[0] * near + self.bend[1] * near_within
        return np.concatenate(
            [
                self.slope * (x * (pull @ x)).sum(axis=0),
                self.pool_slope * (x * (pull_within @ x)).sum(axis=0),
                self.decay * 2 * ((x * (bent @ x)).sum(axis=0) - bent.sum(axis=0) @ x**2),
                self.label * [pull[label[:, None] == label].sum() for label in runs.labels],
                self.bend * [near.sum(), near_within.sum()],
                self.pool_level * pull_within.sum(),
                self.noise * np.trace(pull),
            ]
        )


class KernelLearner:
    """Finds the most probable kernel, under a prior that ties each parameter's features."""

    def __init__(self, space: Space, surprise: float) -> None:
        """`surprise` scales the variances first expected: 1 where nothing else predicts."""
        from scipy.linalg import block_diag

        labels = np.r_[0.003, np.full(space.label_count - 1, 0.1 * surprise)]
        typical = [
            0.25 * surprise * space.prominence,
            0.006 * space.prominence,
            0.15 * space.prominence,
            labels,
            np.array([0.04 * surprise, 0.006]),
            np.array([0.3]),
            np.array([0.01]),
        ]
        self._typical = np.log(np.concatenate(typical))
        self._splits = np.cumsum([len(field) for field in typical])[:-1]
        blocks = space.block_of[:, None] == np.unique(space.block_of)
        features = len(space.block_of)
        tied = np.hstack([np.ones((features, 1)), 1.5 * blocks, 1.0 * np.eye(features)])
        free = np.diag(np.r_[np.full(len(labels) + 2, 1.5), 0.7, 1.5])
        self._spread: Floats = block_diag(tied, tied, tied, free)
        self._position = np.zeros(self._spread.shape[1])

    @property
    def kernel(self) -> Kernel:
        return self._kernel_at(self._position)

    def learn(self, runs: Inputs, pool: Ints, values: Floats, blur: Floats, steps: int) -> None:
        """Climb the marginal likelihood of `values`, each with the extra variance `blur`."""
        from scipy.optimize import minimize

        def cost(position: Floats) -> tuple[float, Floats]:
            kernel = self._kernel_at(position)
            precision, log_determinant = invert(kernel.among(runs, pool) + np.diag(blur))
            weights = precision @ values
            pull = precision - np.outer(weights, weights)
            slope = self._spread.T @ kernel.gradient(runs, pool, pull) / 2 + position
            return float(values @ weights + log_determinant + position @ position) / 2, slope

        self._position = minimize(
            cost, self._position, jac=True, method="L-BFGS-B", options={"maxfun": steps}
        ).x

    def _kernel_at(self, position: Floats) -> Kernel:
        logs = np.clip(self._typical + self._spread @ position, -20, 5)
        return Kernel(*np.split(np.exp(logs), self._splits))


def invert(covariance: Floats) -> tuple[Floats, float]:
    """The inverse of a positive definite matrix, and its log determinant."""
    from scipy.linalg import cholesky, lapack

    factor = cholesky(covariance.T, lower=True, check_finite=False)
    log_determinant = 2 * float(np.log(factor.diagonal()).sum())
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    inverse[np.diag_indices_from(inverse)] /= 2
    return inverse, log_determinant
