"""Small values for tests, without a sweep file."""

import dataclasses

import numpy as np

from psesweep.model.jobs import Jobs


def make_jobs(parameters, **columns):
    """One job for each entry of the equally long `parameters` columns."""
    count = len(next(iter(parameters.values())))
    jobs = Jobs(
        ids=[f"{row:016x}" for row in range(count)],
        parameters={name: [str(v) for v in values] for name, values in parameters.items()},
        replicate=[0] * count,
        seed=list(range(count)),
        priority=np.zeros(count),
        estimate=np.full(count, np.nan),
        cpus=np.ones(count, dtype=np.int64),
        gpus=np.zeros(count, dtype=np.int64),
        memory=np.zeros(count, dtype=np.int64),
        disk=np.zeros(count, dtype=np.int64),
        max_runtime=np.zeros(count),
        min_availability=np.zeros(count),
    )
    return dataclasses.replace(jobs, **{name: np.asarray(v) for name, v in columns.items()})
