"""The layout of a virtual or conda environment, as both its checks and its packing need it."""

import os
from pathlib import Path


def is_conda(environment: Path) -> bool:
    return os.path.isdir(environment / "conda-meta")


def is_virtual(environment: Path) -> bool:
    return os.path.isfile(environment / "pyvenv.cfg")


def editable_installs(environment: Path) -> list[Path]:
    """The files by which Python finds code that lies outside the environment."""
    root = environment.resolve()

    def leads_out(file: Path, line: str) -> bool:
        if line.startswith(("import ", "import\t")):
            return "editable" in line
        stays = not os.path.isabs(line) and (file.parent / line).resolve().is_relative_to(root)
        return not (stays or line.startswith("#"))

    return [
        file
        for file in sorted(environment.glob("lib/python*/site-packages/*.pth"))
        if os.path.isfile(file) and not file.parents[1].is_symlink()
        if any(
            leads_out(file, line.strip())
            for line in file.read_text(errors="replace").splitlines()
            if line.strip()
        )
    ]
