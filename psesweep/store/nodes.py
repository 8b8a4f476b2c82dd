"""What a DAG's nodes need in order to run again without the sweep file, beside their scripts."""

import json
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from typing import Any

from psesweep.model.attempts import Attempt
from psesweep.model.batches import batch_folder
from psesweep.model.dags import Node
from psesweep.model.sweep import Caps
from psesweep.store.rows import attempt_from, attempt_row

_NODES = "nodes.json"
_GATES = "gates.json"


def write_nodes(batch: Path, nodes: Iterable[Node]) -> None:
    rows = {n.first.key.job: [attempt_row(n.first), astuple(n.caps), *n[2:]] for n in nodes}
    (batch / _NODES).write_text(json.dumps(rows))


def read_node(batch: Path, job: str) -> Node:
    return _node(json.loads((batch / _NODES).read_text())[job])


def write_gates(dag: Path, gates: Iterable[Iterable[Attempt]]) -> None:
    """For each, the batch of every job that it supplies."""
    (dag / _GATES).write_text(json.dumps([{a.key.job: a.batch for a in gate} for gate in gates]))


def read_gate(dag: Path, number: int) -> list[Node]:
    study, batches = dag.parents[1], json.loads((dag / _GATES).read_text())[number]
    rows = {
        b: json.loads((batch_folder(study, b) / _NODES).read_text()) for b in {*batches.values()}
    }
    return [_node(rows[batch][job]) for job, batch in batches.items()]


def _node(row: list[Any]) -> Node:
    first, caps, *rest = row
    return Node(attempt_from(first), Caps(*caps), *rest)
