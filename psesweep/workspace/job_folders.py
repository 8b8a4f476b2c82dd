"""Works out the attempts that no manifest lists from their job scripts, as for format 1.

A script holds all that went into a fingerprint. One that is not in the stock form gives a
fingerprint that matches no sweep, so its result is stale, and never wrongly done.
"""

import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from psesweep.backends.exits import read_exit
from psesweep.control.state.transitions import advance
from psesweep.model.attempts import Attempt, AttemptKey, Placement, State
from psesweep.model.batches import SUBMIT_FILE, attempt_folder, batch_folder
from psesweep.model.inputs import SNAPSHOTS, Input
from psesweep.model.sweep import EXIT_FILE
from psesweep.rendering.tasks import Task
from psesweep.store.inputs import digest_of

UNKNOWN = "unknown"
_KEY = r"([0-9a-f]{16})\.([0-9]+)"
_WORD = r"""(?:'[^']*+'|"'"|[\w@%+=:,./-])++"""
_WORDS = rf"{_WORD}(?: {_WORD})*+"
_OR_EXIT = r" \|\| exit 74\n"
_MEMBERS = re.compile(r"^mkdir -p((?: done/\S+)+)", re.MULTILINE)
_JOB = re.compile(
    rf"^command_\d+\(\) [({{]\n(?P<exports>(?:    export {_WORD}\n)*)"
    rf"    exec (?:\$alone )?(?P<argv>{_WORDS})\n[)}}]\n"
    rf"\nif due (?P<key>\S+); then\n    cd \S+{_OR_EXIT}(?:    mkdir -p {_WORDS}{_OR_EXIT})?"
    rf"(?P<inputs>(?:    take {_WORDS}{_OR_EXIT})*)(?:    mark {_WORDS}{_OR_EXIT})?"
    rf"(?P<files>(?:    printf %s {_WORD} >{_WORD}{_OR_EXIT}(?:    chmod \+x {_WORD}\n)?)*)"
    r"    run command_\d+\n",
    re.MULTILINE,
)
_QUOTED = re.compile(r"""'([^']*)'|"(')\"""")


def submit_command(study: Path, batch: int, name: str) -> str | None:
    text = _text(batch_folder(study, batch) / SUBMIT_FILE)
    found = re.search(rf"^{re.escape(name)} = (.*)$", text, re.MULTILINE)
    return found[1].strip('"') if found else None


class JobFolders:
    def __init__(self, study: Path, placement: Placement) -> None:
        self._study = study
        self._placement = placement
        self._digest = cache(self._snapshot_digest)

    def attempts(self, batch: int, listed: Collection[AttemptKey]) -> Iterator[Attempt]:
        """Those that are not `listed`. One that has left no exit status is given as queued."""
        folder = batch_folder(self._study, batch)
        container = submit_command(self._study, batch, "container_image")
        site = Path(submit_command(self._study, batch, "log") or "local").stem
        seen = set(listed)
        names = sorted(entry.name for entry in folder.iterdir())
        scripts = [name.removesuffix(".sh") for name in names if name.endswith(".sh")]
        for unit in (*scripts, *names):  # a folder counts even if its script has been deleted
            if (leader := _key(unit)) is None or leader in seen:
                continue
            script = folder / f"{unit}.sh"
            text, written = _text(script), (script if script.exists() else folder / unit).stat()
            jobs = {found["key"]: found for found in _JOB.finditer(text)}
            members = _MEMBERS.search(text)
            keys = members[1].replace("done/", "").split() if members else [unit]
            for key in filter(None, map(_key, keys)):
                seen.add(key)
                job = jobs.get(str(key))
                fingerprint = self._fingerprint(job, container) if job else UNKNOWN
                attempt = Attempt(
                    key, fingerprint, batch, unit, site, self._placement, written.st_mtime
                )
                yield _ended(self._study, replace(attempt, bundled=len(keys) > 1))

    def _fingerprint(self, job: re.Match[str], container: str | None) -> str:
        exports = [_unquoted(word) for word in re.findall(rf"export ({_WORD})\n", job["exports"])]
        taken = re.findall(rf"take \w+ (\S+) ({_WORD}){_OR_EXIT}", job["inputs"])
        files = re.findall(rf"printf %s ({_WORD}) >({_WORD}){_OR_EXIT}", job["files"])
        return Task(
            argv=shlex.split(job["argv"]),
            environment=dict(export.partition("=")[::2] for export in exports),
            files={_name(name): _unquoted(text) for text, name in files},
            inputs=[Input(Path(), _name(n), self._digest(s), 0, False) for s, n in taken],
            outputs=(),
            result_files=(),
            container=container,
        ).fingerprint()

    def _snapshot_digest(self, snapshot: str) -> str:
        with suppress(OSError):
            return digest_of(self._study / SNAPSHOTS / snapshot)
        return UNKNOWN


def _ended(study: Path, attempt: Attempt) -> Attempt:
    """As the exit status in its folder leaves it."""
    with suppress(OSError):
        time = (attempt_folder(study, attempt) / EXIT_FILE).stat().st_mtime
        if exited := read_exit(study, attempt, time):
            return advance(attempt, exited)
    return attempt


def lost(attempt: Attempt) -> Attempt:
    cause = "its outcome was lost with the database"
    return replace(attempt, state=State.LOST, ended=attempt.submitted, handle=None, cause=cause)


def _key(name: str) -> AttemptKey | None:
    found = re.fullmatch(_KEY, name)
    return AttemptKey(found[1], int(found[2])) if found and int(found[2]) else None


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_bytes().decode(errors="surrogateescape")
    return ""


def _unquoted(word: str) -> str:
    """The reverse of `shlex.quote`. A rendered template may be too long for `shlex.split`."""
    return _QUOTED.sub(lambda part: part[2] or part[1], word)


def _name(word: str) -> str:
    return _unquoted(word).removeprefix("./")
