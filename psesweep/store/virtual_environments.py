"""Packs a virtual environment together with the Python that it was made from.

A virtual environment only links to its interpreter, and venv-pack leaves it so. Here the
interpreter, its standard library and any shared libraries that are not the system's go in `base/`.
"""

import io
import json
import os
import re
import shutil
import subprocess
import tarfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from psesweep.model.software import editable_installs
from psesweep.model.sweep import Source

_PROBE = """
import json, os, sys
program = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
folders = {os.path.dirname(os.__file__)}
folders |= {os.path.dirname(each) for each in sys.path if each.endswith("lib-dynload")}
print(json.dumps([program, sorted(folders), "%d.%d" % sys.version_info[:2]]))
"""
_PROBE_SECONDS = 60
_PYTHON = re.compile(r"bin/python[\d.]*t?")
_OF_NO_USE = re.compile(r"pyvenv\.cfg|bin/(de)?activate(\.\w+)?|bin/Activate\.ps1")
_NOT_FOR_RUNNING = re.compile(
    r"(site|dist)-packages|test|idlelib|turtledemo|ensurepip|config-[^/]*|.*\.opt-\d\.pyc"
)
_SHARED_OBJECT = re.compile(r".*\.so(\.\d+)*")
_SYSTEM_LIBRARIES = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/")
# pip writes the second form for a path that is long or has blanks.
_SHEBANG = re.compile(
    rb"#!(?!/usr/bin/env )[^\n]*/bin/python[\d.]*t?(?P<options> -[^\n]*)?\n"
    rb"|#!/bin/sh\n'''exec' [^\n]*/python[\d.]*t?['\"]? \"\$0\" \"\$@\"\n' '''\n"
)


class Interpreter(NamedTuple):
    program: str
    folders: list[str]
    """Those of the standard library."""
    version: str


def interpreter(environment: Path, source: Source) -> Interpreter:
    command = [str(environment / "bin/python"), "-I", "-S", "-B", "-c", _PROBE]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_SECONDS
        )
        return Interpreter(*json.loads(done.stdout))
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise source.error(
            f"{command[0]} does not start, perhaps as the Python that it was made from has gone. "
            "Make the environment again."
        ) from None


def entries(root: Path, skip: Callable[[str], object]) -> Iterator[tuple[str, str, str | None]]:
    """Each name below `root` and its path, with where it leads if it is to stay a link.

    A link that leads out stands for what it leads to, as the worker will not have that.
    """
    top = os.path.realpath(root)

    def below(folder: str, prefix: str) -> Iterator[tuple[str, str, str | None]]:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            name, path = prefix + entry.name, entry.path
            if skip(name):
                continue
            if entry.is_symlink():
                path = os.path.realpath(path)
                if Path(path).is_relative_to(top):
                    yield name, path, os.path.relpath(path, os.path.join(top, prefix))
                    continue
                if _PYTHON.fullmatch(name) or Path(folder).is_relative_to(path):
                    yield name, path, os.readlink(entry.path)
                    continue
            if entry.is_dir():
                yield name, path, None
                yield from below(path, f"{name}/")
            elif entry.is_file():
                yield name, path, None

    return below(top, "")


def pack_virtual(environment: Path, python: Interpreter, target: Path) -> None:
    editable = {str(file.relative_to(environment)) for file in editable_installs(environment)}
    program = f"base/bin/python{python.version}"
    members = [(program, python.program, None), *_standard_library(python)]
    for name, path, link in entries(
        environment, lambda n: n in editable or _OF_NO_USE.fullmatch(n)
    ):
        members.append((name, path, f"../{program}" if _PYTHON.fullmatch(name) else link))
    binaries = [path for name, path, link in members if not link and _SHARED_OBJECT.fullmatch(name)]
    members += _libraries([python.program, *binaries], environment, python)
    # Level 1 is three times as quick as the default, for a tenth more bytes.
    with tarfile.open(target, "w:gz", compresslevel=1, format=tarfile.GNU_FORMAT) as archive:
        settings = f"include-system-site-packages = false\nversion = {python.version}\n".encode()
        info = tarfile.TarInfo("pyvenv.cfg")
        info.size = len(settings)
        archive.addfile(info, io.BytesIO(settings))
        for member in members:
            _add(archive, *member)


def _standard_library(python: Interpreter) -> Iterator[tuple[str, str, str | None]]:
    for folder in map(Path, python.folders):
        for name, path, link in entries(folder, _NOT_FOR_RUNNING.fullmatch):
            yield f"base/{folder.parent.name}/{folder.name}/{name}", path, link


def _libraries(
    binaries: Sequence[str], environment: Path, python: Interpreter
) -> list[tuple[str, str, None]]:
    """Those that a worker with the same operating system would lack."""
    if not shutil.which("ldd"):
        return []
    listing = subprocess.run(["ldd", *binaries], capture_output=True, errors="replace").stdout
    own, base = environment.resolve(), Path(python.folders[0]).parent.resolve()
    found = {}
    for name, path in re.findall(r"^\t([^/\s]+) => (/.*) \(0x", listing, re.MULTILINE):
        real = os.path.realpath(path)
        is_systems = real.startswith(_SYSTEM_LIBRARIES) and not name.startswith("libpython")
        if not (is_systems or Path(os.path.normpath(path)).is_relative_to(own)):
            # One that is found by a relative path, as conda's are, needs no LD_LIBRARY_PATH.
            is_beside = "/../" in path and Path(path).parent.resolve() == base
            found[f"base/{base.name if is_beside else 'shared'}/{name}"] = real
    return [(name, path, None) for name, path in found.items()]


def _add(archive: tarfile.TarFile, name: str, path: str, link: str | None) -> None:
    info = tarfile.TarInfo(name)
    if link or os.path.isdir(path):
        info.type, info.linkname = (tarfile.SYMTYPE, link) if link else (tarfile.DIRTYPE, "")
        info.mode = 0o755
        archive.addfile(info)
        return
    with open(path, "rb") as file:
        stat = os.fstat(file.fileno())
        # Python's caches hold only while the sources keep their dates.
        info.size, info.mtime = stat.st_size, int(stat.st_mtime)
        info.mode = 0o755 if stat.st_mode & 0o100 else 0o644
        if name.startswith("bin/") and (found := _SHEBANG.match(file.read(8192))):
            file.seek(found.end())
            line = b"-S python3" + found["options"] if found["options"] else b"python3"
            script = b"#!/usr/bin/env " + line + b"\n" + file.read()
            info.size = len(script)
            archive.addfile(info, io.BytesIO(script))
        else:
            file.seek(0)
            archive.addfile(info, file)
