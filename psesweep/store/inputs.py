"""Finds and hashes a sweep's inputs, and keeps the version of each that was submitted."""

import glob
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from psesweep.errors import InputError
from psesweep.model.inputs import SNAPSHOTS, Input
from psesweep.model.spelling import quoted
from psesweep.model.sweep import Source
from psesweep.store.database import DATABASE

_WORTH_REMEMBERING = 2**20
_MOST_SHARED_TO_READ = 64 * 2**30


class Inputs:
    """Each input is read once, however many jobs take it."""

    def __init__(self, sweep_folder: Path, known: Mapping[str, str], *, must_exist: bool) -> None:
        """`known` are the `digests` of an earlier time."""
        self.digests: dict[str, str] = {}
        self._known = known
        self._folder = sweep_folder
        self._must_exist = must_exist
        self._found: dict[tuple[str, bool], list[Input]] = {}

    def find(self, text: str, source: Source, shared: bool) -> list[Input]:
        if (text, shared) not in self._found:
            try:
                self._found[text, shared] = self._read(text, source, shared)
            except OSError as error:
                if self._must_exist:
                    missing = isinstance(error, FileNotFoundError)
                    reason = "does not exist" if missing else f"cannot be read: {error.strerror}"
                    advice = f"Put that right, or correct '{'shared_' * shared}inputs'."
                    raise source.error(f"the input {error.filename} {reason}. {advice}") from None
                self._found[text, shared] = []
        return self._found[text, shared]

    @property
    def texts(self) -> list[str]:
        return [text for text, _ in self._found]

    def found(self) -> list[Input]:
        return [each for group in self._found.values() for each in group]

    def _read(self, text: str, source: Source, shared: bool) -> list[Input]:
        inputs = []
        for path in _matches(self._folder, text):
            if self._folder.is_relative_to(path) or not text:
                raise source.error(
                    f"the input {quoted(text)} holds the sweep's own folder. "
                    "List the files and folders that a job needs."
                )
            inside = path.is_relative_to(self._folder) and not os.path.isabs(text)
            name = path.relative_to(self._folder).as_posix() if inside else path.name
            size = sum(entry.stat().st_size for entry in _walk(path) if not entry.is_dir())
            if shared and size > _MOST_SHARED_TO_READ:
                digest = _digest_of_listing(path)
            else:
                digest = digest_of(path) if size < _WORTH_REMEMBERING else self._remembered(path)
            name = str(path) if shared and os.path.isabs(text) else name
            inputs.append(Input(path, name, digest, size, _is_program(path)))
        return inputs

    def _remembered(self, path: Path) -> str:
        signature = stat_signature(path.parent, [path.name])
        known = self.digests.get(signature) or self._known.get(signature)
        self.digests[signature] = known or digest_of(path)
        return self.digests[signature]


def stat_signature(sweep_folder: Path, texts: Iterable[str]) -> str:
    """Changes whenever these inputs might have, at the cost of no reading."""
    signature = hashlib.sha256()
    for text in texts:
        try:
            for entry in (e for path in _matches(sweep_folder, text) for e in _walk(path)):
                stat = entry.stat()
                state = () if entry.is_dir() else (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
                signature.update(repr((str(entry), state)).encode())
        except OSError:
            signature.update(b"unreadable")
    return signature.hexdigest()


def snapshot(study: Path, original: Input) -> None:
    """Copy an input into the study, unless that version is there already."""
    target = study / SNAPSHOTS / original.snapshot
    if target.exists():
        return
    partial = target.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    target.parent.mkdir(parents=True, exist_ok=True)
    for entry in _walk(original.path):
        copy = partial / entry.relative_to(original.path)
        if entry.is_dir():
            copy.mkdir()
        else:
            shutil.copyfile(entry, copy)
            copy.chmod(copy.stat().st_mode | (entry.stat().st_mode & 0o111))
    if digest_of(partial) != original.digest:
        raise InputError(f"{original.path} changed while it was being copied. Submit again.")
    partial.rename(target)


def _matches(folder: Path, text: str) -> list[Path]:
    plain = Path(os.path.normpath(folder / text))
    if plain.exists() or "*" not in text:
        return [plain]
    names = sorted(glob.glob(text, root_dir=folder))
    return [Path(os.path.normpath(folder / name)) for name in names] or [plain]


def _walk(path: Path) -> Iterator[Path]:
    """The path and all below it, following links, but leaving out caches and studies."""
    yield path
    if path.is_dir():
        for entry in sorted(path.iterdir()):
            is_loop = entry.is_symlink() and path.resolve().is_relative_to(entry.resolve())
            is_special = entry.exists() and not (entry.is_file() or entry.is_dir())
            is_study = (entry / DATABASE).exists()
            if entry.name != "__pycache__" and not (is_loop or is_special or is_study):
                yield from _walk(entry)


def digest_of(path: Path) -> str:
    if not path.is_dir():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    listing = [
        (entry.relative_to(path).as_posix(), entry.is_dir() or digest_of(entry), _is_program(entry))
        for entry in _walk(path)
    ]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()


def _digest_of_listing(path: Path) -> str:
    files = (entry for entry in _walk(path) if not entry.is_dir())
    listing = [(str(f.relative_to(path)), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()


def _is_program(path: Path) -> bool:
    return path.is_file() and bool(path.stat().st_mode & 0o100)
