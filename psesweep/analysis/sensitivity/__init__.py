"""First-order and total Sobol indices (Sobol, 2001), from whatever jobs are done."""

from psesweep.analysis.sensitivity.analysis import sensitivity_of
from psesweep.analysis.sensitivity.factors import Factors, factors_of

__all__ = ["Factors", "factors_of", "sensitivity_of"]
