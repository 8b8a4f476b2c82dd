"""How a sweep's points came about, from its text alone, which a study's record also has."""

from pathlib import Path

from psesweep.model.sensitivity import Design
from psesweep.model.sweep import Sweep
from psesweep.sweep.sampling import quantiles
from psesweep.sweep.schema import SweepFile
from psesweep.sweep.validation import validate
from psesweep.sweep.yaml_reader import parse_yaml

_QUANTILES = 240  # divisible by most numbers of choices, which then stay equally likely


def design_of(sweep: Sweep, selected: bool = False) -> Design:
    """If jobs are `selected` or excluded, the distributions no longer describe them."""
    spec = validate(SweepFile, parse_yaml(sweep.text, sweep.file or Path("the sweep")), sweep.file)
    search = dict(spec).get("search")
    laws = {
        **(spec.sample.parameters if spec.sample else {}),
        **(search.parameters if search else {}),
    }
    narrowed = selected or (spec.exclude and not search)
    shares = [] if narrowed else [(place + 0.5) / _QUANTILES for place in range(_QUANTILES)]
    return Design(
        drawn={str(name): quantiles(law, shares) for name, law in laws.items()},
        zipped=[list(map(str, group)) for group in spec.zip],
        excludes=bool(spec.exclude),
        searched=search is not None,
    )
