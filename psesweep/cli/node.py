"""What a DAG's node script runs: python -m psesweep.cli.node FOLDER STEP [NODE [RETURN]]"""

import sys
import time
from pathlib import Path

from psesweep.cli.app import run
from psesweep.cli.messages import say

_SUBMIT_FAILED = "-1001"
"""As DAGMan gives it in place of an exit status."""


def _note(message: str) -> None:
    say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {message}")


def _answer() -> None:
    folder, step, *node = sys.argv[1:]
    if step == "end":
        from psesweep.study.final_node import finish

        sys.exit(finish(Path(folder).resolve(), _note))
    if step == "gate":
        from psesweep.runner.dagman.gates import open_gate

        sys.exit(open_gate(Path(folder).resolve(), int(node[0]), _note))
    from psesweep.runner.dagman.nodes import judge

    submitted = _SUBMIT_FAILED not in node
    sys.exit(judge(Path(folder).resolve(), Path.cwd(), node[0], submitted, _note))


if __name__ == "__main__":
    run(_answer)
