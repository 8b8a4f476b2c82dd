"""Words for a deadline or budget that cannot be met."""

import math

from psesweep.model.sweep import Goals
from psesweep.model.wording import duration
from psesweep.planning import Shortfall

_HOUR, _DAY = 3600, 86_400


def shortfall_sentence(shortfall: Shortfall, goals: Goals) -> str:
    """`goals` are the sweep's own, of which the shortfall knows only what is left.

    The nearest value is rounded up, so that it can be copied into the sweep file.
    """
    asked = getattr(goals, shortfall.goal)
    nearest = asked + shortfall.nearest - shortfall.asked
    if shortfall.goal == "deadline":
        step = _HOUR if nearest > _DAY else 60 if nearest > _HOUR else 1
        texts = duration(asked), duration(_rounded_up(nearest, step))
    else:
        texts = f"{asked:,.12g}", f"{_rounded_up(nearest, 0.01):,.2f}"
    return (
        f"At the present estimates, the {shortfall.goal} of {texts[0]} cannot be met. "
        f"The nearest that can is {texts[1]}."
    )


def _rounded_up(amount: float, step: float) -> float:
    return math.ceil(round(amount / step, 9)) * step
