"""The space that a study's files take."""

import os
from contextlib import suppress
from pathlib import Path


def mib_in(path: Path) -> float:
    """Of a file, or of all below a folder. It follows no link, and what is gone takes nothing."""
    names = [os.path.join(folder, name) for folder, _, files in os.walk(path) for name in files]
    total = 0
    for name in names if os.path.isdir(path) else [str(path)]:
        with suppress(OSError):
            total += os.lstat(name).st_size
    return total / 2**20
