"""Writes a DAG and its nodes' files. It stores nothing, and submits nothing."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from psesweep.control.actions import WriteDag
from psesweep.control.state.job_status import MISHAP_LIMIT
from psesweep.model.batches import SUBMIT_FILE
from psesweep.model.dags import DAG_FILE, NODE_SCRIPT, NODE_SUBMIT_FILE, Node
from psesweep.model.submit_files import SubmitFile
from psesweep.rendering import dags
from psesweep.rendering.environment import Templates
from psesweep.runner.environment import passed_on, write_private
from psesweep.runner.preparation import Preparation
from psesweep.runner.recording import write_batch
from psesweep.store.nodes import write_nodes

_MOST_PARTS = 10_000
"""Each time limit that a job with a checkpoint reaches is a retry to DAGMan."""
_TEXT = {"encoding": "utf-8", "errors": "surrogateescape"}


def write_dag(
    prepared: Preparation,
    dag: WriteDag,
    study: Path,
    folder: Path,
    tag: str,
    earlier: Sequence[str] | None,
) -> list[SubmitFile]:
    """Returns one node of each site.

    If jobs are in the queue now, `earlier` is a command that lists what is left of them.
    """
    sweep, renderer, samples = prepared.workspace.sweep, prepared.renderer(study), {}
    listed: list[tuple[Node, Mapping[str, str]]] = []
    for batch in dag.batches:
        batch_folder = write_batch(renderer, batch, study, tag)
        parts = dags.parts_of((batch_folder / SUBMIT_FILE).read_text(**_TEXT))
        commands = dags.node_commands(parts, tag)
        (batch_folder / NODE_SUBMIT_FILE).write_text(commands + dags.NODE_QUEUE, **_TEXT)
        nodes = [dag.nodes[attempt.key.job] for attempt in batch.attempts]
        write_nodes(batch_folder, nodes)
        listed += zip(nodes, parts.items, strict=True)
        samples[batch.site] = SubmitFile(commands, [parts.items[0] | {"lease": "0"}])

    templates = Templates(sweep.folder)
    command = [sys.executable, "-m", "psesweep.cli.node"]
    (folder / dags.IDLE_FOLDER).mkdir(parents=True)
    script = dags.node_script(templates, command, earlier or ["true"], passed_on(sweep))
    write_private(folder / NODE_SCRIPT, script)
    text = dags.dag_file(
        templates,
        folder.relative_to(study),
        listed,
        most_runs=sweep.policy.retries + MISHAP_LIMIT + 1 + _MOST_PARTS * sweep.policy.checkpoints,
        earlier=bool(earlier),
        all_wait=sweep.policy.max_running is not None,
    )
    (folder / DAG_FILE).write_text(text, **_TEXT)
    return list(samples.values())
