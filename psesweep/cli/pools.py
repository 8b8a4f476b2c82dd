from pathlib import Path
from typing import Annotated

import typer

from psesweep.cli.messages import printable, say
from psesweep.cli.output import (
    Format,
    Output,
    TableFormat,
    emit,
    emit_json,
    emit_text,
)

OptionalSweep = Annotated[
    Path | None, typer.Argument(metavar="[SWEEP]", help="Show what this sweep's pools match.")
]
By = Annotated[
    list[str] | None,
    typer.Option(metavar="ATTRIBUTE", help="Group by this machine attribute, not by hardware."),
]
Collector = Annotated[
    str | None, typer.Option(metavar="HOST", help="Ask this collector, not this machine's.")
]


def pools(
    sweep_file: OptionalSweep = None,
    by: By = None,
    collector: Collector = None,
    format: Format = None,
    output: Output = None,
) -> None:
    """Discover groups of machines, and print them as a sweep's 'pools' mapping.

    \b
    Example:
      psesweep pools --by CpuModelNumber --output pools.yaml
    """
    from psesweep.study.pools import find_pools, pools_mapping, pools_table, pools_yaml

    found = find_pools(sweep_file, by or (), collector)
    if not found:
        say("The collector lists no machine that this one can send jobs to.")
    suffix = output.suffix.lower().lstrip(".") if output else None
    kind = format or next((kind for kind in TableFormat if kind == suffix), None)
    if kind is None:
        emit_text(printable(pools_yaml(found)), output)
    elif kind is TableFormat.JSON:
        emit_json(pools_mapping(found), output)
    else:
        emit(pools_table(found), kind, output)
