import textwrap
from pathlib import Path

import pytest

from psesweep.cli.init import init

FILES = {
    "run.sh": '#!/bin/sh\necho "$@"\n',
    "bin/other.sh": "#!/bin/sh\n",
    "a.dat": "a",
    "b.dat": "b",
    "c d.dat": "c",
    "data/x1.txt": "1",
    "data/x2.txt": "2",
    "case1/in.txt": "1",
    "case1/.hidden": "1",
    "case2/in.txt": "2",
    "pairs.txt": "a, 1\nb 2 3\nc\n,4\nd ,5\n",
    "many.txt": "".join(f"s{n}, 0.{n}0\n" for n in range(20)),
    "table.csv": "x, y\n1, one two\n2,three\n",
    "common.inc": "request_cpus = 3\nflag = --fast\n",
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current one, with files for a submit file to name."""
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "run.sh").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def translate(folder):
    """From a submit file that runs run.sh, unless it says otherwise, to the sweep file's text."""

    def run(text, sweep="sweep.yaml"):
        (folder / "job.sub").write_text(f"executable = run.sh\n{textwrap.dedent(text).strip()}\n")
        init(Path(sweep), Path("job.sub"))
        return (folder / sweep).read_text()

    return run
