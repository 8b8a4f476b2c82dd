"""Points that are given in Python, as the text that the jobs receive."""

from collections.abc import Iterable, Mapping
from typing import Any

from psesweep.errors import InputError
from psesweep.sweep.document import from_mapping
from psesweep.sweep.generators import value_text


def point_texts(points: Any) -> list[dict[str, str]]:
    """From mappings, or a DataFrame."""
    listed = points.to_dict("records") if hasattr(points, "to_dict") else points
    if isinstance(listed, Mapping | str) or not isinstance(listed, Iterable):
        raise InputError("Give a list of points, as in [{'x': 1}], or a DataFrame.")
    texts = []
    for point in from_mapping({"points": listed})["points"]:
        if not isinstance(point, dict) or any(
            v is None or isinstance(v, dict) for v in point.values()
        ):
            raise InputError("Each point must map names to values, as in {'x': 1}, with no None.")
        texts.append({str(name): value_text(value) for name, value in point.items()})
    return texts
