"""The sweep file's keys. The docstrings here are what editors show.

After a change, run `python -m psesweep.sweep.json_schema` to renew the published schema.
"""

# ruff: noqa: RUF012 - pydantic copies the defaults

from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, Discriminator, Field, Tag

from psesweep.model.sweep import Objective, Shell, Stragglers
from psesweep.sweep.distribution_schema import Distribution
from psesweep.sweep.document import Text
from psesweep.sweep.fields import (
    Amount,
    Availability,
    Bandwidth,
    Bundle,
    Count,
    Duration,
    ExitCode,
    Flag,
    Key,
    Line,
    Natural,
    Numeral,
    OneOf,
    OneOrMore,
    ParameterName,
    PoolName,
    Positive,
    Section,
    Several,
    Share,
    Shorthand,
    Size,
    SubmitKey,
    SubmitValue,
    Value,
    ValueOrList,
    Values,
    VariableName,
    Words,
)
from psesweep.sweep.results_schema import Results

_STRING = {"type": "string"}
Triple = Annotated[list[Numeral], Field(min_length=3, max_length=3)]
IsMapping = Discriminator(lambda node: "<mapping>" if isinstance(node, dict) else "<other>")
IsList = Discriminator(lambda node: "<list>" if isinstance(node, list) else "<other>")


class Generator(OneOf):
    """Values that psesweep lists for you."""

    elsewhere = dict.fromkeys(
        ("uniform", "loguniform", "normal", "integer", "choice"),
        "Distributions belong under 'sample'.",
    )

    range: Annotated[list[Numeral], Field(min_length=2, max_length=3)] | None = None
    """[first, last, step]. The last is included, and the step defaults to 1."""
    linspace: Triple | None = None
    """[first, last, count], evenly spaced."""
    logspace: Triple | None = None
    """[first, last, count], in equal ratios. These are values, not exponents."""
    glob: Words | None = None
    """The paths that match a pattern such as meshes/*.msh."""


ValueOrGenerator = Annotated[
    Annotated[ValueOrList, Tag("<other>")] | Annotated[Generator, Tag("<mapping>")], IsMapping
]


class SampleSection(Section, title="Sample"):
    """Points drawn from distributions."""

    method: Literal["sobol", "lhs", "random"] = "sobol"
    """lhs is a Latin hypercube. With the others, a higher count keeps the earlier points."""
    count: Count
    seed: Natural = 0
    parameters: Annotated[dict[ParameterName, Distribution], Field(min_length=1, max_length=1000)]


class Resources(Section):
    """What each job asks for. Each may be an expression of the parameters."""

    cpus: Value | None = None
    gpus: Value | None = None
    memory: Value | None = None
    """Such as 2GB, or auto to learn it from the jobs that have run. A bare number is MB."""
    disk: Value | None = None
    """Such as 2GB. A bare number is MB."""
    max_runtime: Value | None = None
    """Such as 1h30m. A bare number is seconds."""


class CapsSection(Section, title="Caps"):
    """How far a held job's requests may grow. The default is four times the first request."""

    memory: Size | None = None
    max_runtime: Duration | None = None


class CheckpointSection(Section, title="Checkpoint"):
    """How a job carries on after an eviction, a move, its time limit or a larger request."""

    elsewhere = {"checkpoint_exit_code": "Did you mean 'exit_code'?"}

    files: Annotated[list[Words], Field(min_length=1), OneOrMore()]
    """The files and folders from which the program resumes, if it finds them."""
    exit_code: ExitCode | None = None
    """The program exits with this to have them saved. Without it, they are saved at a stop."""


class Mock(Section):
    """How the pool misbehaves under --mock."""

    slowdown: Positive = 1.0
    """Jobs take this many times as long."""
    failure_rate: Share = 0.0
    """The share of attempts that fail."""
    evict_after: Duration | None = None
    """The mean time until a running job is evicted."""


class PoolSection(Section, title="Pool"):
    """A group of similar machines."""

    constraint: Value | None = None
    """A ClassAd expression that selects the machines."""
    speed: Positive | None = None
    """A first guess, relative to the speed at which `estimate` is given."""
    slots: Count | None = None
    """CPU cores. On HTCondor the default is what the collector reports."""
    collector: Line | None = None
    """The pool's collector, if it is not the local one."""
    schedd: Line | None = None
    """The name of the schedd to submit to, if it is not the local one."""
    spool: Flag = False
    """Send files to the schedd, which cannot see this machine's."""
    condor: dict[SubmitKey, SubmitValue] = {}
    """Further submit commands, which replace the sweep's own of the same name."""
    cost_per_hour: Amount = 0.0
    """For one core."""
    watts: Amount = 0.0
    """For one core."""
    bandwidth: Bandwidth | None = None
    """Such as 100MB/s or 1Gbit/s. A bare number is MB/s."""
    availability: Availability | None = None
    """The chance that a job is not evicted."""
    mock: Mock = Field(default_factory=Mock)


Pools = Annotated[dict[PoolName, PoolSection], Field(min_length=1)]


def _one_group(node: Any) -> Any:
    flat = isinstance(node, list) and node and all(isinstance(name, Text) for name in node)
    return [node] if flat else node


def _weight_of_one(node: Any) -> Any:
    return {node: Text.at("1", node.file, node.line)} if isinstance(node, Text) else node


def _some_weight(weights: dict[Objective, float]) -> dict[Objective, float]:
    if not any(weights.values()):
        raise ValueError("at least one weight must be above 0")
    return weights


class SweepFile(Section):
    """A parameter sweep for psesweep. Paths are relative to this file."""

    elsewhere = {
        **dict.fromkeys(Resources.model_fields, "It belongs under 'resources'."),
        **{f"request_{key}": f"Write resources: {{{key}: ...}}." for key in Resources.model_fields},
        **dict.fromkeys(("executable", "arguments"), "Did you mean 'command'?"),
        "transfer_input_files": "Did you mean 'inputs'?",
        "transfer_output_files": "Did you mean 'outputs' or 'keep'?",
        "checkpoint_exit_code": "Write checkpoint: {files: [...], exit_code: ...}.",
        **dict.fromkeys(("seed", "seeds"), "Use 'replicates', and 'max_seed' to bound the seeds."),
        "requirements": "Give it as a 'constraint' under 'pools'.",
    }

    name: Value | None = None
    """Names the study's folder. The default is this file's stem."""
    command: Annotated[
        Annotated[Words, Tag("<other>")]
        | Annotated[list[Value], Field(min_length=1), Tag("<list>")],
        IsList,
    ]
    """A string runs under `shell`, and a list with no shell. Each {{ name }} is exact text."""
    shell: Shell = "sh"
    """bash runs with -e -o pipefail, so any line or part of a pipe can fail the job."""
    inputs: Several[Words] = []
    """Files, folders and URLs to copy into the job's folder."""
    shared_inputs: Several[Words] = []
    """Files and folders that the workers read in place. A change makes the jobs stale."""
    templates: dict[Key, Words] = {}
    """For each file to write in the job's folder, the Jinja template to render."""
    outputs: Several[Words] = []
    """Files that must exist for the job to count as done."""
    keep: Several[Words] | None = None
    """Only these come back, with the outputs, results and logs. The default is everything."""
    checkpoint: CheckpointSection | None = None
    results: Results = []
    """A JSON, YAML or one-row CSV file, or {file, patterns}. Its fields become columns."""
    computed: dict[Key, Value] = {}
    """Further columns, each an expression of results and parameters. No job runs again."""
    success: Words | None = None
    """A condition on parameters and results. A job that misses it fails, with no retry."""
    environment: dict[VariableName, Value] = {}
    """The job's environment variables."""
    container: Line | None = None
    """The image to run in, such as docker://python:3.12."""
    collect: Words | None = None
    """A shell command to run here at the end. {{ table }} is the path of the results as CSV."""
    on_end: Words | None = None
    """A shell command to run here when the sweep ends or halts. A summary is on its stdin."""

    parameters: dict[ParameterName, Values[ValueOrGenerator]] = {}
    """Each parameter's values and generators. They are crossed, and the last varies fastest."""
    zip: Annotated[list[list[Key]], Shorthand(_one_group, {"type": "array", "items": _STRING})] = []
    """Groups of parameters that vary together."""
    table: Words | None = None
    """A CSV file whose rows are crossed with the rest."""
    sample: SampleSection | None = None
    derived: dict[ParameterName, Value] = {}
    """Further parameters, each an expression of the others."""
    exclude: Several[Value] = []
    """Conditions. A job that meets any of them is left out."""
    replicates: Count = 1
    """Runs of each point, each with its own `replicate` and `seed`."""
    max_seed: Count | None = None
    """The largest `seed` that the program takes. No two jobs then share a seed."""

    priority: Value | None = None
    """A number or an expression. Higher starts sooner."""
    resources: Resources = Field(default_factory=Resources)
    estimate: Value | None = None
    """A guess at the runtime at speed 1: a duration, or an expression in seconds."""
    min_availability: Value | None = None
    """A number from 0 to 1, or an expression. The job avoids pools that are less available."""
    history: Words | None = None
    """Earlier runtimes: a CSV file with parameters, `pool` and `seconds`, or a study's folder."""
    retries: Natural = 2
    """Further runs of a job that fails by its own fault."""
    caps: CapsSection = Field(default_factory=CapsSection)
    stragglers: Stragglers = "move"
    """What to do with a job that would finish much sooner elsewhere."""
    planner: Words | None = None
    """The default is aco."""
    objective: Annotated[
        dict[Objective, Amount],
        AfterValidator(_some_weight),
        Shorthand(_weight_of_one, {"enum": list(get_args(Objective))}),
    ] = {"makespan": 1.0}
    """What the plan aims for: a name, or a weight for each name."""
    deadline: Duration | None = None
    """How long the sweep may take, from its submission."""
    budget: Amount | None = None
    """What the sweep may cost, in the unit of `cost_per_hour`."""
    bundle: Bundle = None
    """Pack short jobs together: auto, a duration of up to 10 minutes, or off."""
    max_queued: Count | None = None
    """The most HTCondor jobs to keep waiting at each schedd. Running ones do not count."""
    max_running: Count | None = None
    """The most jobs that may run at once, as for a licence."""
    condor: dict[SubmitKey, SubmitValue] = {}
    """Further submit commands, such as accounting_group or +JobFlavour."""
    pools: (
        Annotated[Annotated[Words, Tag("<other>")] | Annotated[Pools, Tag("<mapping>")], IsMapping]
        | None
    ) = None
    """Groups of similar machines by name, or the path of a file that holds them."""


class PoolsFile(Section):
    pools: Pools
