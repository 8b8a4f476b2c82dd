"""The files that go to a job and come back."""

import glob
import os
import posixpath
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from psesweep.study.submit_file.jobs import PLACEHOLDER, SubmittedJobs

_INITIALDIR = ("initialdir", "initial_dir", "iwd", "job_iwd")
_OUTPUTS = ("transfer_output_files", "transferoutputfiles")
_URL = re.compile(r"[A-Za-z][\w+.-]*://")


class Paths:
    """Spells the submit file's paths for a sweep file in `sweep_folder`."""

    def __init__(self, jobs: SubmittedJobs, sweep_folder: Path) -> None:
        self._jobs, self._sweep_folder = jobs, sweep_folder
        self._initialdir = jobs.template(*_INITIALDIR)
        self._preserves = jobs.flag("preserve_relative_paths", False)
        self.uses_full_paths = False

    def in_initialdir(self, template: str) -> str:
        jobs = self._jobs
        pairs = zip(jobs.values(self._initialdir), jobs.values(template), strict=True)
        wanted = [name if _URL.match(name) else posixpath.join(top, name) for top, name in pairs]
        joined = posixpath.join(self._initialdir, template), self._initialdir + template
        return jobs.fit("path", wanted, template, *joined)

    def absolute(self, template: str) -> str:
        return self._respelt(template, lambda name: posixpath.join(self._jobs.folder, name))

    def relative(self, template: str) -> str:
        return self._respelt(template, self._from_sweep)

    def inputs(self, template: str) -> list[str]:
        """The entries that put a file, a folder, or with a final slash its contents, in the job."""
        entries = [self._respelt(template, self._flattened)]
        names = set(self._jobs.values(template))
        if any(map(self._has_hidden_files, names)):
            entries.append(self._respelt(template, self._hidden_files))
        return entries

    def listed_inputs(self, template: str) -> list[str]:
        """For an entry of `transfer_input_files`."""
        names = set(self._jobs.values(template))
        nested = (n for n in names if "/" in n and not (os.path.isabs(n) or _URL.match(n)))
        if self._preserves and any(nested):
            if not self._initialdir and self._jobs.folder == self._sweep_folder:
                return [template]
            self._jobs.note(
                ["preserve_relative_paths"],
                "an input keeps only its path from the sweep's folder. Move the sweep file there.",
            )
        return self.inputs(self.in_initialdir(template))

    def _respelt(self, template: str, spell: Callable[[str], str]) -> str:
        names = self._jobs.values(template)
        spelt = {name: spell(name) for name in set(names)}
        guesses = [spell(template)]
        before, found, after = spelt[names[0]].rpartition(names[0] or "\0")
        guesses[:0] = [before + template + after] if found else []
        return self._jobs.fit("path", [spelt[name] for name in names], *guesses)

    def _from_sweep(self, name: str) -> str:
        if _URL.match(name) or self._jobs.folder == self._sweep_folder:
            return name
        return posixpath.join(os.path.relpath(self._jobs.folder, self._sweep_folder), name)

    def _flattened(self, name: str) -> str:
        """A sweep keeps the relative path of an input below its folder, and HTCondor does not."""
        if _URL.match(name):
            return name
        path = Path(os.path.normpath(self._jobs.folder / name))
        holder = path if name.endswith("/") else path.parent
        below = holder != self._sweep_folder and holder.is_relative_to(self._sweep_folder)
        self.uses_full_paths |= below and not os.path.isabs(name)
        spelt = posixpath.join(self._jobs.folder, name) if below else self._from_sweep(name)
        spelt = path.name if holder == self._sweep_folder and holder != path else spelt
        return f"{glob.escape(spelt)}*" if name.endswith("/") else spelt

    def _has_hidden_files(self, name: str) -> bool:
        if "\0" in name or not name.endswith("/") or _URL.match(name):
            return False
        return bool(glob.glob(".*", root_dir=self._jobs.folder / name))

    def _hidden_files(self, name: str) -> str:
        """`*` passes over them."""
        spelt = self._flattened(name)
        return f"{spelt[:-1]}.*" if self._has_hidden_files(name) else spelt


def last_component(jobs: SubmittedJobs, template: str) -> str:
    wanted = list(map(posixpath.basename, jobs.values(template)))
    return jobs.fit("file", wanted, posixpath.basename(template))


def split_list(jobs: SubmittedJobs, names: Sequence[str], column: str) -> list[str]:
    """A template for each entry. A job with fewer entries than others has its first again."""
    template = jobs.template(*names)
    wanted = jobs.each(names, template, _entries)
    longest = max(map(len, wanted))
    if longest and not all(wanted):
        jobs.note(names, "only some jobs have it, and a sweep's jobs are alike. Make two sweeps.")
        return []
    padded = [entries + entries[:1] * (longest - len(entries)) for entries in wanted]
    return jobs.fit_all(column, padded, _entries(template))


def outputs(jobs: SubmittedJobs) -> dict[str, Any]:
    """The keys `outputs`, `keep` and `checkpoint`."""
    names = _inside_job(jobs, _OUTPUTS, "output")
    keys: dict[str, Any] = {"outputs": names} if names else {}
    if jobs.find(*_OUTPUTS):
        keys["keep"] = names
    saved = _inside_job(jobs, ("transfer_checkpoint_files",), "checkpoint") or names
    on_eviction = jobs.constant("when_to_transfer_output").lower() == "on_exit_or_evict"
    code = jobs.constant("checkpoint_exit_code", "my.successcheckpointexitcode")
    if code or on_eviction:
        # Without a list, HTCondor saves whatever the job has written.
        keys["checkpoint"] = {"files": saved or ["*"], **({"exit_code": code} if code else {})}
    return keys


def _inside_job(jobs: SubmittedJobs, names: Sequence[str], column: str) -> list[str]:
    kept = []
    for entry in split_list(jobs, names, column):
        paths = map(posixpath.normpath, jobs.values(entry))
        if any(path.split("/")[0] in ("", ".", "..") for path in paths):
            cause = f"{PLACEHOLDER.sub('...', entry)} is not inside the job's folder."
            jobs.note(names, f"{cause} Let 'command' copy it there.")
        else:
            kept.append(entry.rstrip("/"))
    return kept


def _entries(text: str) -> list[str]:
    text = text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
    return [entry.strip() for entry in text.split(",") if entry.strip()]
