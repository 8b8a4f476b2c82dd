"""A batch as files: its submit description and a script for each queue entry."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from psesweep.errors import InputError
from psesweep.model.attempts import Attempt, AttemptKey, Placement
from psesweep.model.batches import (
    BUNDLE_SECONDS,
    CHECKPOINT_EXIT,
    LEASE_SECONDS,
    LIVE_LINKS,
    SPOOLED_CHECKPOINT,
    SUBMIT_FILE,
    Batch,
    batch_folder,
    checkpoint_folder,
    event_log,
    live_link,
)
from psesweep.model.inputs import SNAPSHOTS
from psesweep.model.jobs import Jobs
from psesweep.model.sweep import Pool, Recipe, Source, Sweep
from psesweep.model.tokens import (
    GPU,
    PROCESSOR,
    attribute_names,
    hardware_of,
    placement_words,
    pool_token,
)
from psesweep.rendering.commands import further_commands, requirement
from psesweep.rendering.environment import Templates
from psesweep.rendering.scripts import HANDLES_STOPS, PLACEHOLDER, SCRIPT_TEMPLATE, job_script
from psesweep.rendering.stage_tasks import StageTasks
from psesweep.rendering.submit_text import expression, literal
from psesweep.rendering.tasks import Task

SUBMIT_TEMPLATE = "psesweep.sub.j2"


class BatchRenderer:
    """Making one refuses whatever text a submit file could not carry."""

    def __init__(
        self, sweep: Sweep, jobs: Jobs, pools: Sequence[Pool], tasks: StageTasks, study: Path
    ) -> None:
        self._sweep = sweep
        self._jobs = jobs
        self._tasks = tasks
        self._study = study
        self._templates = Templates(sweep.folder)
        self._spooled = {pool.site for pool in pools if pool.spool}
        literal(Source(str(study)))
        self._pools = {
            site: [p for p in pools if p.site == site] for site in {p.site for p in pools}
        }
        gpus = bool(jobs.gpus.any())
        self._recipes = sweep.recipes
        self._sweeps = {name: replace(sweep, recipe=its) for name, its in self._recipes.items()}
        self._sites = {
            (stage, site): _site_variables(own, its, gpus)
            for (stage, own), (site, its) in product(self._sweeps.items(), self._pools.items())
        }

    def recipe_of(self, attempt: Attempt) -> Recipe:
        return self._recipes[self._jobs.stage_name(self._row(attempt))]

    def files(self, batch: Batch, study_tag: str) -> Iterator[tuple[str, str]]:
        """Each file's name in the batch's folder, and its text."""
        folder = batch_folder(self._study, batch.number)
        snapshots = os.path.relpath(self._study / SNAPSHOTS, folder)
        rows, script = [], PLACEHOLDER
        stage = self._jobs.stage_name(self._row(batch.units[0][0]))
        checkpoint = self._recipes[stage].checkpoint
        for unit in batch.units:
            runs = (a for a in unit if not a.placeholder)
            members = [(a.key, self._tasks.of(self._jobs, self._row(a), a.memory)) for a in runs]
            if members:
                script = job_script(self._templates, members, snapshots, checkpoint)
            yield f"{unit[0].unit}.sh", script
            rows.append(self._item(unit[0], members, snapshots))
        log = os.path.relpath(event_log(self._study, batch.number, batch.site), folder)
        variables = self._sites[stage, batch.site] | {
            "study": study_tag,
            "batch": batch.number,
            "folder": literal(Source(str(folder))),
            # A spooled log comes back only with the outputs, and then torn.
            "log": None if batch.site in self._spooled else log,
            "lease_seconds": LEASE_SECONDS,
            "commands": further_commands(
                self._sweep, self._pools[batch.site][0], "seconds" in rows[0]
            ),
            "handles_stops": HANDLES_STOPS in script,
            "live_links": map(live_link, range(LIVE_LINKS)),
            "checkpoint": checkpoint if HANDLES_STOPS in script else None,
            "checkpoint_exit": CHECKPOINT_EXIT,
            "spooled": SPOOLED_CHECKPOINT,
            "columns": list(rows[0]),
            "rows": [list(row.values()) for row in rows],
        }
        yield SUBMIT_FILE, self._templates.render(SUBMIT_TEMPLATE, variables)

    def check(self) -> None:
        """Render each stage's first job for nothing, so that a fault in a template shows early."""
        firsts = [stage.rows.start for stage in self._jobs.stages] or [0]
        for row, (site, pools) in product(firsts, self._pools.items()):
            key, placement = AttemptKey(self._jobs.ids[row], 1), Placement((pools[0].name,), 0)
            attempt = Attempt(key, "", 0, str(key), site, placement, 0.0, max_runtime=1.0)
            (_, script), (_, submit) = self.files(Batch(0, site, ((attempt,),)), "check")
            task = self._tasks.of(self._jobs, row)
            if HANDLES_STOPS not in script and (need := _newer_key(task)):
                raise self._outdated(SCRIPT_TEMPLATE, need)
            if task.checkpoint_files and "ON_EXIT_OR_EVICT" not in submit:
                raise self._outdated(SUBMIT_TEMPLATE, "'checkpoint'")

    def _outdated(self, template: str, need: str) -> InputError:
        advice = f'Make it {{% extends "psesweep/{template}" %}}, with only your changes.'
        file = self._sweep.folder / "templates" / template
        return InputError(f"this template does not provide for {need}. {advice}", file)

    def _row(self, attempt: Attempt) -> int:
        return self._jobs.row_of[attempt.key.job]

    def _item(
        self, first: Attempt, members: Sequence[tuple[AttemptKey, Task]], snapshots: str
    ) -> dict[str, object]:
        """One row of the queue statement. Only its last column may hold commas."""
        row, placement, tasks = self._row(first), first.placement, [task for _, task in members]
        seconds = first.max_runtime and first.max_runtime + first.bundled * BUNDLE_SECONDS
        requests = {
            "gpu_count": int(self._jobs.gpus[row]),
            "memory_mb": first.memory,
            "disk_kb": int(self._jobs.disk[row]) * 1024,
            "seconds": math.ceil(seconds),
        }
        inputs = dict.fromkeys(f"{snapshots}/{i.snapshot}" for task in tasks for i in task.inputs)
        inputs |= dict.fromkeys(each.url for task in tasks for each in task.downloads)
        inputs |= dict.fromkeys(f"{key.job}.given" for key, task in members if task.given)
        if tasks and tasks[0].checkpoint_files:
            inputs[checkpoint_folder(Path(), 0, first.key.job).name] = None
        return {
            "unit": first.unit,
            "urgency": placement.rank,
            # A user's copy of the template may name these, whichever lists ours uses.
            **dict.fromkeys(("pools", "fallback"), pool_token(self._pools[first.site][-1].name)),
            **placement_words(placement, self._pools[first.site]),
            "cores": int(self._jobs.cpus[row]),
            **{name: amount for name, amount in requests.items() if amount},
            "files": ",".join([f"{first.unit}.sh", *inputs]),
        }


def _newer_key(task: Task) -> str | None:
    """What it needs that an earlier release's script would pass over in silence."""
    needs = {
        "'checkpoint'": task.checkpoint_files,
        "'keep'": task.keep is not None,
        "'shared_inputs'": task.shared_inputs,
        "inputs by URL": task.downloads,
        "stages": task.given,
    }
    return next((need for need, used in needs.items() if used), None)


def container_image(sweep: Sweep) -> str | None:
    """A URL as it is, and a path made absolute."""
    image = sweep.recipe.container
    return image if image is None or "://" in image else str(sweep.folder / image)


def _site_variables(sweep: Sweep, pools: Sequence[Pool], gpus: bool) -> dict[str, object]:
    image, demand = container_image(sweep), requirement(sweep, pools[0])
    hardware = hardware_of(f"TARGET.{name}" for name in (*PROCESSOR, *GPU * gpus))
    return {
        "hardware": hardware if any(pool.catch_all for pool in pools) else None,
        "machine_attributes": sorted({"Machine", *attribute_names(pools)}),
        "name": literal(Source(sweep.name, sweep.file, sweep.lines.get("name"))),
        "container": image and literal(Source(image, sweep.file, sweep.lines.get("container"))),
        "pools": [
            {"token": pool_token(pool.name), "constraint": expression(pool.constraint)}
            for pool in pools
        ],
        "requirements": demand and expression(demand),
    }
