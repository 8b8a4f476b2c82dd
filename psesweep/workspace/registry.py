"""Where this user's studies are.

Each has a small file of its own that holds its path, so no two `submit`s write the same one.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from psesweep.errors import StudyError
from psesweep.model.wording import Notify, shown

_PRESENT, _MISSING = ".study", ".missing"


def register(study_folder: Path) -> None:
    """The list is only a convenience, so a failure to write it stops nothing."""
    with suppress(OSError):
        path = os.fsencode(os.path.realpath(study_folder))
        entry = _folder() / f"{hashlib.sha256(path).hexdigest()[:32]}{_PRESENT}"
        entry.parent.mkdir(parents=True, exist_ok=True)
        (partial := entry.with_suffix(f".{os.getpid()}")).write_bytes(path)
        partial.replace(entry)
        entry.with_suffix(_MISSING).unlink(missing_ok=True)


def registered(notify: Notify) -> list[Path]:
    """The folders that are still there, with the latest `submit` first.

    One that has gone is reported once. It is not forgotten, as its file system may come back.
    """
    found = []
    for entry in _entries():
        with suppress(OSError, ValueError):  # another command has just renamed it, or it is torn
            folder, submitted = Path(os.fsdecode(entry.read_bytes())), entry.stat().st_mtime_ns
            if folder.is_absolute() and not _is_gone(folder):
                found.append((submitted, Path(os.path.realpath(folder))))
            elif folder.is_absolute() and entry.suffix == _PRESENT:
                notify(
                    f"The study in {shown(folder)} has been deleted or moved. "
                    "A moved one is listed again after its next 'submit'."
                )
                entry.replace(entry.with_suffix(_MISSING))
    return list(dict.fromkeys(folder for _, folder in sorted(found, reverse=True)))


def _entries() -> list[Path]:
    try:
        return [entry for entry in _folder().iterdir() if entry.suffix in (_PRESENT, _MISSING)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise StudyError(
            f"Cannot read the list of studies in {_folder()}: {error.strerror}. Put that right."
        ) from None


def _is_gone(folder: Path) -> bool:
    """A folder that is shut to us, as when a token has expired, may still be there."""
    try:
        folder.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _folder() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(state, "psesweep", "studies")
