import textwrap

import pytest

from psesweep import Study

SWEEP = """
command: echo {{ n }} {{ exact }}
parameters:
  n: [1e1, 20, 40, 80]
  exact: [true, false]
"""
POOLS = """
pools:
  fast: {speed: 4, slots: 2}
  slow: {speed: 1, slots: 3}
"""


@pytest.fixture
def notices():
    return []


@pytest.fixture
def study(tmp_path, notices):
    """Writes sweep.yaml, of eight jobs unless told otherwise."""

    def write(more="", pools=POOLS, sweep=SWEEP):
        file = tmp_path / "sweep.yaml"
        file.write_text("\n".join(map(textwrap.dedent, (sweep, pools, more))))
        return Study(file, notify=notices.append)

    return write
