"""Checkpoints, scratch files and a large input, on real daemons.

tests/with-pool python -m tests.benchmarks.long_jobs [evictions] [torn] [scratch] [input]
"""

import os
import random
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

from psesweep.store.sizes import mib_in
from tests.driving import Driver, wait_until
from tests.long_jobs.counting import steps_taken, undisturbed, write_sweep
from tests.pools import private_pool

EVICTIONS = 20


@contextmanager
def on_a_pool(groups="only:2"):
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        private_pool(Path(folder, "pool"), groups) as pool,
        closing(Driver(Path(folder), pool)) as driver,
    ):
        yield driver


def evict(driver, hard):
    """Returns once the job has left its slot."""
    log = next(driver.study.glob("jobs/*/*.log"))
    before = log.read_text().count("Job was evicted")
    driver.pool.tool("condor_vacate_job", "-all", *["-fast"] * hard)
    wait_until(lambda: log.read_text().count("Job was evicted") > before)


def after_another_step(driver):
    taken = len(steps_taken(driver))
    wait_until(lambda: len(steps_taken(driver)) > taken)


def report(name, driver, steps, evictions):
    (row,) = driver.json("results")
    taken = steps_taken(driver)
    redone = [before + 1 - after for before, after in pairwise(taken)]
    print(
        f"{name}: {evictions} evictions, same result: {row['digest'] == undisturbed(steps)}, "
        f"steps redone: {sum(redone)}, at most {max(redone)} at once, attempts: {row['attempts']}",
        flush=True,
    )


def evictions():
    """With an exit code, half of them are hard kills. The controller dies before every third."""
    rng, steps = random.Random(0), 110
    for mode in ("exit", "on-term"):
        with on_a_pool() as driver:
            write_sweep(driver, mode, steps, 0.5, pools="")
            submit = driver.start("submit")
            for number in range(EVICTIONS):
                after_another_step(driver)
                time.sleep(rng.uniform(0, 1))
                if number % 3 == 0:
                    submit.kill()
                    submit.wait()
                evict(driver, hard=mode == "exit" and rng.random() < 0.5)
                if number % 3 == 0:
                    submit = driver.start("submit")
            driver.finish(submit)
            report(f"evictions, {mode}", driver, steps, EVICTIONS)


def torn():
    """The program takes a second to write its file, and crashes if it finds half of one."""
    for mode, steps in (("exit", 12), ("periodic", 16)):
        with on_a_pool() as driver:
            write_sweep(driver, mode, steps, 0.3, "environment: {WRITE_SECONDS: 1}", pools="")
            submit = driver.start("submit")
            for number in range(5):
                after_another_step(driver)
                after_another_step(driver)  # it is writing from now on
                evict(driver, hard=number != 1)
            driver.finish(submit)
            report(f"torn, {mode}", driver, steps, 5)


def scratch():
    for keep, jobs in (("keep: []", 200), ("", 4)):
        with on_a_pool("only:4") as driver:
            command = "head -c 100M /dev/zero > scratch; echo 'y: 1' > r.yaml"
            driver.write(f'command: "{command}"\nresults: r.yaml\nreplicates: {jobs}\n{keep}\n', "")
            driver.run("submit")
            print(f"{jobs} jobs, {keep or 'no keep'}: {mib_in(driver.study):.1f} MB", flush=True)


def large_input():
    """Ten of the jobs run, as each is sent the whole file. Every `submit` takes in all 1,000."""
    with on_a_pool() as driver:
        with (driver.folder / "big").open("wb") as file:
            file.writelines([os.urandom(2**20)] * 2048)
        driver.write("command: wc -c big\ninputs: big\nreplicates: 1000\n", "")
        for name, limit in (("first", 10), ("second", 0)):
            submit, read, peak = driver.start("submit", "--limit", str(limit)), 0, 0
            while submit.poll() is None:
                own = Path(f"/proc/{submit.pid}")
                read = max(read, _field(own / "io", "rchar") / 2**20)
                peak = max(peak, _field(own / "status", "VmHWM") / 1024)
                time.sleep(0.02)
            driver.finish(submit)
            stored = mib_in(driver.study)
            print(f"{name} submit: read {read:,.0f} MB, peak {peak:.0f} MB, study {stored:,.0f} MB")


def _field(path, name):
    try:
        return next((int(line.split()[1]) for line in path.open() if line.startswith(name)), 0)
    except OSError:
        return 0


CASES = {"evictions": evictions, "torn": torn, "scratch": scratch, "input": large_input}

if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        CASES[case]()
