import os
import shutil
import subprocess

import pytest


@pytest.fixture
def chromium(tmp_path):
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("Chromium is not installed")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync" + " no-sandbox" * (os.geteuid() == 0)
    command = [program, *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--enable-logging=stderr"]

    def open_page(html, *options):
        page = tmp_path / "report.html"
        page.write_text(html, encoding="utf-8")
        arguments = [*command, *options, page.as_uri()]
        return subprocess.run(arguments, capture_output=True, text=True, timeout=120, check=True)

    return open_page
