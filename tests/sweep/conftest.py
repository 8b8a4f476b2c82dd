import textwrap

import pytest

from psesweep.errors import InputError
from psesweep.sweep import load


@pytest.fixture
def define(tmp_path):
    """Load a sweep from its text, after writing its other files. It need not give a command."""

    def write_and_load(text, files=None, **options):
        text = textwrap.dedent(text).lstrip("\n")
        if "command:" not in text:
            text += "\ncommand: run\n"
        for name, content in {"sweep.yaml": text, **(files or {})}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode())
        return load(tmp_path / "sweep.yaml", **options)

    return write_and_load


@pytest.fixture
def columns(define):
    return lambda text, files=None: dict(define(text, files).jobs().parameters)


@pytest.fixture
def refusal(define):
    def attempt(text, files=None, **options):
        with pytest.raises(InputError) as caught:
            define(text, files, **options).jobs()
        assert "\n" not in str(caught.value)
        return caught.value

    return attempt
