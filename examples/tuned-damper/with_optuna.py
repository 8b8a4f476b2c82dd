"""Optuna picks four points at a time, and psesweep runs them."""

import optuna
from damper import peak

from psesweep import Study

sweep = {"name": "optuna", "function": peak, "parameters": {"tuning": 1, "damping": 0.1}}
study, search = (
    Study(sweep, mock=True),
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0)),
)
for _ in range(5):
    trials = [search.ask() for _ in range(4)]
    for trial in trials:
        trial.suggest_float("tuning", 0.7, 1.2)
        trial.suggest_float("damping", 0.01, 1, log=True)
    for trial, row in zip(trials, study.evaluate([t.params for t in trials]), strict=True):
        search.tell(trial, row["result"])
print(search.best_value)
