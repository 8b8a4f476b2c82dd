import subprocess
import sys

import pytest


@pytest.fixture
def psesweep(tmp_path):
    """Run the real command in the test's own folder."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "psesweep", *map(str, arguments)]
        options = {"cwd": tmp_path, "timeout": 300} | options
        return subprocess.run(command, capture_output=True, text=True, **options)

    return run
