"""Tells one version of a virtual or conda environment from another, and packs it."""

import glob
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from psesweep.model.software import editable_installs, is_conda, is_virtual
from psesweep.model.sweep import Source
from psesweep.store.virtual_environments import entries, interpreter, pack_virtual

_CONDA_CACHES = ("pkgs", "envs")


def survey(environment: Path) -> tuple[str, int]:
    """A text that changes whenever it might have, and its size. No file is read."""
    signature, size = hashlib.sha256(os.fsencode(environment)), 0
    for name, path, link in _contents(environment):
        stat = None if link or os.path.isdir(path) else os.stat(path)
        state = stat and (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        signature.update(ascii((name, link, state)).encode())
        size += stat.st_size if stat else 0
    return signature.hexdigest(), size


def digest(environment: Path) -> str:
    """Of its content. Updating the base interpreter in place does not change it."""
    whole = hashlib.sha256()
    for name, path, link in _contents(environment):
        if link:
            whole.update(ascii((name, link)).encode())
        elif not os.path.isdir(path):
            with open(path, "rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            whole.update(ascii((name, content, os.stat(path).st_mode & 0o100)).encode())
    return whole.hexdigest()


def _contents(environment: Path) -> Iterator[tuple[str, str, str | None]]:
    """Merely using an environment writes Python's caches."""
    caches = _CONDA_CACHES if is_conda(environment) else ()
    return entries(environment, lambda name: name.endswith("__pycache__") or name in caches)


def check_kind(environment: Path, source: Source) -> None:
    environment.stat()
    if not (is_conda(environment) or is_virtual(environment)):
        raise source.error(
            f"{environment} is no virtual or conda environment: it has neither pyvenv.cfg nor "
            "conda-meta. Name the environment's own folder, or list plain files under 'inputs'."
        )


def check_packable(environment: Path, source: Source) -> None:
    if is_conda(environment):
        _conda_environment(environment, source)
    else:
        interpreter(environment, source)


def pack(environment: Path, source: Source, signature: str, target: Path) -> None:
    """As a gzipped tar archive, which the job script's `unpack_software` makes usable."""
    if is_conda(environment):
        packable = _conda_environment(environment, source)
        packable.pack(str(target), format="tar.gz", compress_level=1, force=True)
        target.chmod(0o644)
    else:
        pack_virtual(environment, interpreter(environment, source), target)
    if survey(environment)[0] != signature:
        target.unlink()
        raise source.error(f"{environment} changed while it was being packed. Submit again.")


def _conda_environment(environment: Path, source: Source) -> Any:
    try:
        import conda_pack
    except ImportError:
        raise source.error(
            f"{environment} is a conda environment, which needs conda-pack to be sent along. "
            "Install that beside psesweep: pip install conda-pack"
        ) from None
    try:
        packable = conda_pack.CondaEnv.from_prefix(
            str(environment), on_missing_cache="ignore", ignore_editable_packages=True
        )
    except conda_pack.CondaPackException as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise source.error(f"conda-pack cannot pack {environment}: {reason}.") from None
    for file in editable_installs(environment):
        packable = packable.exclude(glob.escape(str(file.relative_to(environment))))
    return packable
