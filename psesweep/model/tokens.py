"""Pools and machines as they are named in a job's ClassAd."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache

_NOTHING = "-"


@cache
def pool_token(name: str) -> str:
    """The name itself where that is safe. ClassAds ignore case, so capitals are not."""
    if re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", name):
        return name
    return "_" + hashlib.sha256(name.encode()).hexdigest()[:10]


def pool_list(names: Iterable[str]) -> str:
    return "+".join(map(pool_token, names)) or _NOTHING


def machine_list(names: Iterable[str]) -> str:
    return "+".join(name for name in names if re.fullmatch(r"[\w.@-]+", name)) or _NOTHING
