import textwrap

import pytest

from psesweep import Study


@pytest.fixture
def study(tmp_path, monkeypatch):
    """A mock study of a mapping. `model` is the text of model.py."""
    monkeypatch.chdir(tmp_path)

    def make(model=None, **keys):
        if model:
            (tmp_path / "model.py").write_text(textwrap.dedent(model))
            keys = {"function": "model.py:simulate"} | keys
        said = []
        made = Study({"parameters": {"x": [1]}, "retries": 0} | keys, mock=True, notify=said.append)
        made.said = said
        return made

    return make
