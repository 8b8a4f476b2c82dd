"""Small virtual environments, built from what is installed."""

import shutil
import sysconfig
import venv
from pathlib import Path


def site_packages(folder):
    return next(Path(folder).glob("lib/python*/site-packages"))


def make_environment(folder, *packages):
    venv.create(folder, symlinks=True)
    unneeded = shutil.ignore_patterns("tests", "*.pyi")
    for name in packages:
        for original in Path(sysconfig.get_path("platlib")).glob(f"{name}*"):
            shutil.copytree(original, site_packages(folder) / original.name, ignore=unneeded)
    return Path(folder)
