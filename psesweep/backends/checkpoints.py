"""A job's checkpoints on the submit side. The job script makes them, and checks their CRC."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from psesweep.model.attempts import Attempt
from psesweep.model.batches import checkpoint_folder
from psesweep.model.events import Checkpointed

_NAME = re.compile(r"(?P<hundredths>\d+)-\d+-(?P<size>\d+)\.tar")


class Archive(NamedTuple):
    seconds: float
    path: Path


def latest(folder: Path) -> Archive | None:
    """Leaving out any whose transfer was cut short."""
    archives = []
    with suppress(OSError):
        for path in folder.iterdir():
            if (name := _NAME.fullmatch(path.name)) and path.stat().st_size == int(name["size"]):
                archives.append(Archive(int(name["hundredths"]) / 100, path))
    return max(archives, default=None)


def bring_up_to_date(folder: Path, source: Path) -> None:
    """Give `folder` the latest checkpoint of `source`, unless it has one as late."""
    theirs, ours = latest(source), latest(folder)
    if theirs and not (ours and ours.seconds >= theirs.seconds):
        partial = folder.with_suffix(".partial")  # outside, as a job may be fetching the folder
        partial.unlink(missing_ok=True)
        try:
            os.link(theirs.path, partial)
        except OSError:  # across file systems, and on AFS
            shutil.copyfile(theirs.path, partial)
        partial.replace(folder / theirs.path.name)


def news_of(study: Path, attempt: Attempt, time: float, spool: Path | None) -> list[Checkpointed]:
    """For an attempt that has been stopped. After a hard kill, only the `spool` has its latest."""
    folder = checkpoint_folder(study, attempt.batch, attempt.key.job)
    if spool:
        with suppress(OSError):  # the job may have replaced it, or the study be read-only
            bring_up_to_date(folder, spool)
    return [Checkpointed(attempt.key, time, found.seconds)] if (found := latest(folder)) else []
