"""Fits a Gaussian process's hyperparameters, by their posterior mode under log-normal priors.

The marginal likelihood and its gradient are those of Rasmussen and Williams, Gaussian Processes for
Machine Learning (2006), section 5.4. L-BFGS-B climbs from the priors' medians.
"""

from collections.abc import Callable

import numpy as np

from psesweep.model.arrays import Floats

Covariance = Callable[[Floats], tuple[Floats, Callable[[Floats], Floats]]]
"""From the hyperparameters: the matrix K, and a function from a symmetric matrix M to the sum of
M × dK / d log(hyperparameter), for each hyperparameter."""

_MOST_SIGMAS = 5
_FIRST_JITTER = 1e-10


def fit_hyperparameters(
    covariance: Covariance, values: Floats, medians: Floats, sigmas: Floats, iterations: int
) -> Floats:
    from scipy.linalg import lapack
    from scipy.optimize import minimize

    def cost(scores: Floats) -> tuple[float, Floats]:
        matrix, slopes = covariance(medians * np.exp(sigmas * scores))
        factor = cholesky(matrix)
        lower = lapack.dpotri(factor, lower=True)[0]
        inverse = lower + np.tril(lower, -1).T
        solved = inverse @ values
        total = (values @ solved + scores @ scores) / 2 + np.log(factor.diagonal()).sum()
        return total, sigmas * slopes(inverse - np.outer(solved, solved)) / 2 + scores

    found = minimize(
        cost,
        np.zeros(len(medians)),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-_MOST_SIGMAS, _MOST_SIGMAS)] * len(medians),
        options={"maxiter": iterations, "maxfun": 2 * iterations, "ftol": 1e-4},
    )
    fitted: Floats = medians * np.exp(sigmas * found.x)
    return fitted


def cholesky(matrix: Floats) -> Floats:
    """The lower factor, with as much added to the diagonal as rounding errors call for."""
    from scipy.linalg import lapack

    jitter = _FIRST_JITTER * matrix.diagonal().max()
    factor: Floats
    factor, failed = lapack.dpotrf(matrix, lower=True)
    while failed:
        factor, failed = lapack.dpotrf(matrix + jitter * np.eye(len(matrix)), lower=True)
        jitter *= 10
    return factor


def matern(squared: Floats) -> Floats:
    """The Matérn 5/2 correlation at these squared distances."""
    distance = np.sqrt(5 * squared)
    correlation: Floats = (1 + distance * (1 + distance / 3)) * np.exp(-distance)
    return correlation


def matern_slope(squared: Floats) -> Floats:
    """Its derivative by the squared distance."""
    distance = np.sqrt(5 * squared)
    slope: Floats = -5 / 6 * (1 + distance) * np.exp(-distance)
    return slope
