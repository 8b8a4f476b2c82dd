"""SciPy's differential evolution hands psesweep each generation as one batch."""

from damper import peak
from scipy.optimize import differential_evolution

from psesweep import Study

sweep = {"name": "scipy", "function": peak, "parameters": {"tuning": 1, "damping": 0.1}}
study = Study(sweep, mock=True)


def peaks(generation):
    points = [{"tuning": tuning, "damping": damping} for tuning, damping in generation.T]
    return [row["result"] for row in study.evaluate(points)]


settings = {"popsize": 3, "maxiter": 3, "polish": False, "updating": "deferred", "rng": 0}
print(differential_evolution(peaks, [(0.7, 1.2), (0.01, 0.5)], vectorized=True, **settings).fun)
