"""The schedulers of the literature, as small rules plugged into a few engines."""

from typing import Any

PLANNERS: dict[str, Any] = {}
