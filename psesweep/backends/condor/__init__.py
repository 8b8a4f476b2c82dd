"""Real HTCondor pools, through the Python bindings, which load only when first needed."""

from psesweep.backends.condor.backend import CondorBackend
from psesweep.backends.condor.schedd import CONTROLLER_UNIT, Route, Schedd
from psesweep.backends.condor.survey import check_expression, discover, may_meet, measure

__all__ = [
    "CONTROLLER_UNIT",
    "CondorBackend",
    "Route",
    "Schedd",
    "check_expression",
    "discover",
    "may_meet",
    "measure",
]
