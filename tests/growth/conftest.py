import pytest

from psesweep import Study


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    base = {
        "command": "echo y: {{ x * x }}",
        "results": "job.stdout",
        "parameters": {"x": [1, 2, 3]},
    }
    return lambda **sweep: Study(base | sweep, mock=True)
