"""Sweeps of counter.py."""

import hashlib
import shutil
from pathlib import Path


def write_sweep(driver, mode, steps, pause, more="", **pools):
    shutil.copy(Path(__file__).with_name("counter.py"), driver.folder)
    exit_code = ", exit_code: 85" * (mode == "exit")
    driver.write(
        f"command: python3 -S counter.py {steps} {pause} {mode} {driver.folder}/steps\n"
        f"inputs: counter.py\ncheckpoint: {{files: [state.json]{exit_code}}}\n"
        f"results: result.json\nreplicates: 1\n{more}\n",
        **pools,
    )


def steps_taken(driver):
    record = driver.folder / "steps"
    return list(map(int, record.read_text().split())) if record.exists() else []


def undisturbed(steps):
    digest = ""
    for step in range(steps):
        digest = hashlib.sha256(f"{digest}{step}".encode()).hexdigest()[:12]
    return digest
