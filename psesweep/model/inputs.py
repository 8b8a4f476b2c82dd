"""A file or folder that jobs take with them."""

from dataclasses import dataclass
from pathlib import Path

SNAPSHOTS = "inputs"
"""The study's folder of inputs as they were when submitted."""


@dataclass(frozen=True)
class Input:
    path: Path
    name: str
    """In the job's folder."""
    digest: str
    """SHA-256 of a file's content, or of a folder's names and contents."""
    size: int
    executable: bool

    @property
    def snapshot(self) -> str:
        """Its place among the snapshots: a name that is safe in any language."""
        return f"{self.digest[:2]}/{self.digest[:24]}{'x' if self.executable else ''}"
