import shutil
from pathlib import Path

import pytest

from tests.driving import TWO_POOLS

pytestmark = pytest.mark.condor
COARSE = "--where", "mesh < 200"


def test_buckling_gives_the_same_results_as_on_the_mock(tmp_path, drive, start_pool):
    example = Path(__file__).parents[2] / "examples/buckling"
    shutil.copytree(example, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("runs"))
    with (tmp_path / "sweep.yaml").open("a") as sweep:
        sweep.write(TWO_POOLS)
    real, mock = drive(start_pool()), drive()
    tables = []
    for driver in (real, mock):
        driver.run("submit", *COARSE)
        tables.append(driver.json("results", *COARSE))
    assert {row["pool"] for row in tables[0]} == {"fast", "slow"}
    for row in (*tables[0], *tables[1]):
        assert row["status"] == "done"
        for incidental in ("pool", "runtime", "attempts", "folder", "peak_memory", "peak_disk"):
            del row[incidental]
    assert len(tables[0]) == 24
    assert tables[0] == tables[1]
