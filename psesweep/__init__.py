"""Parameter sweeps on HTCondor that learn their runtimes and finish sooner.

These names are the whole public interface; docs/python.md describes them.
"""

from psesweep.errors import InputError, PoolError, PsesweepError, StudyError
from psesweep.study.api import Study

__all__ = ["InputError", "PoolError", "PsesweepError", "Study", "StudyError"]
