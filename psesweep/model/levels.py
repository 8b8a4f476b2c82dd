"""A parameter's distinct values, on the scale that suits a model of the results."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from psesweep.model.arrays import Floats, Ints
from psesweep.model.spelling import as_number

_LEAST_LOG_RATIO = 4
_MOST_UNEVENNESS = 0.15
_MOST_WORDS = 3


@dataclass(frozen=True, eq=False)
class Levels:
    texts: Sequence[str]
    """The distinct values: any words in order of appearance, then the numbers, rising."""
    codes: Ints
    """For each row, the place of its value in `texts`."""
    positions: Floats | None
    """For each value, from 0 to 1. None for categories, which have no order."""
    words: int
    """How many values are no numbers. Among numbers, such as `auto`, they stand at position 0."""


def levels_of(column: Sequence[str]) -> Levels:
    numbers = {text: as_number(text) for text in dict.fromkeys(column)}
    words = [text for text, number in numbers.items() if number is None]
    rising = sorted((float(n), text) for text, n in numbers.items() if n is not None)
    texts = [*words, *(text for _, text in rising)]
    place = {text: code for code, text in enumerate(texts)}
    codes = np.fromiter(map(place.__getitem__, column), np.int64, len(column))
    if len(rising) < 3 or len(words) > _MOST_WORDS:
        return Levels(texts, codes, None, len(words))
    positions = _positions(np.array([number for number, _ in rising]))
    return Levels(texts, codes, np.concatenate([np.zeros(len(words)), positions]), len(words))


def _positions(rising: Floats) -> Floats:
    """Linear or logarithmic, whichever is more even. If neither is, as for 0, 1, 10, 100, ranks."""
    ranks = np.linspace(0, 1, len(rising))
    scales = [rising / 2]  # halved, so that the span cannot overflow
    if 0 < rising[0] <= rising[-1] / _LEAST_LOG_RATIO:
        scales.append(np.log(rising))
    scaled = [(scale - scale[0]) / (scale[-1] - scale[0] or 1) for scale in scales]
    best: Floats = min(scaled, key=lambda positions: float(np.abs(positions - ranks).mean()))
    return best if np.abs(best - ranks).mean() <= _MOST_UNEVENNESS else ranks
