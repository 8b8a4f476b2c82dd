"""How many submit files `init --from` translates so that the sweep needs no edit.

    tests/with-pool python -m tests.benchmarks.submit_files FOLDER

It takes every *.sub and *.submit below FOLDER, and works on a copy. Nothing is submitted, run or
fetched: each sweep's jobs are compared with those of `condor_submit -dry-run`.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.pools import RealPool
from tests.submit_file.comparing import both, dry_run, transferred


def outcome(file):
    """A verdict, and what there is to say about it."""
    sweep = file.with_name(f"{file.stem}-sweep.yaml")
    command = [sys.executable, "-m", "psesweep", "init", sweep.name, "--from", file.name]
    translated = subprocess.run(command, cwd=file.parent, capture_output=True, text=True)
    try:
        ads = dry_run(file, RealPool(Path(os.environ["PSESWEEP_TEST_POOL"])))
    except subprocess.CalledProcessError as refusal:
        both_refuse = "refused by both" if translated.returncode else "refused by HTCondor alone"
        return both_refuse, refusal.stderr.strip().splitlines()[0]
    if translated.returncode:
        return "refused by psesweep alone", translated.stderr.strip()
    stand_in_for_downloads(ads)
    theirs, ours = both(file, sweep, ads)
    if theirs != ours:
        return "differs", f"\n  HTCondor: {theirs[0]}\n  psesweep: {ours[0]}"
    text = sweep.read_text().splitlines()
    lost = [line.partition(": ")[2] for line in text if line.startswith("# Not carried over")]
    length = sum(bool(line) and not line.startswith("#") for line in text)
    detail = f"{len(ours)} jobs, {length} lines. {'; '.join(lost)}"
    return "same jobs, with lines named" if lost else "same jobs", detail


def stand_in_for_downloads(ads):
    """A tutorial has its reader download the larger inputs."""
    for ad in ads:
        for name in transferred(ad):
            path = Path(ad["Iwd"], name, "data" * name.endswith("/"))
            if "://" not in name and not Path(ad["Iwd"], name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()


def main(folder):
    verdicts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(folder, Path(scratch, "files"))).resolve()
        for file in sorted([*copy.rglob("*.sub"), *copy.rglob("*.submit")]):
            verdict, detail = outcome(file)
            verdicts[verdict] += 1
            print(f"{file.relative_to(copy)}: {verdict}: {detail}", flush=True)
    for verdict, count in verdicts.most_common():
        print(f"{count:3} of {verdicts.total()}: {verdict}")


if __name__ == "__main__":
    main(sys.argv[1])
