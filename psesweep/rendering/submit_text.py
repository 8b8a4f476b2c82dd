"""The user's text, made safe for HTCondor's submit language."""

import re
from collections.abc import Mapping

from psesweep.model.spelling import quoted
from psesweep.model.sweep import Pool, Source, Sweep

_MACRO = re.compile(r"\$(?=\w*\()")
# An unknown $$(name) holds the job, and crashes some schedds. No escape works in every place.
_UNSPEAKABLE = re.compile(r"\$\$\(|\$\(DOLLAR|[\0\n\r]|\\$", re.IGNORECASE)
_PLAIN_TEXT = re.compile(r"(?!(true|false|undefined)$)[^\W\d][\w.@/ -]*", re.IGNORECASE)
_OURS = {
    name: advice
    for names, advice in {
        "executable arguments transfer_executable shell": "Use 'command'.",
        "environment": "Use 'environment'.",
        "input transfer_input_files should_transfer_files preserve_relative_paths": "Use 'inputs'.",
        "output error transfer_output_files transfer_output_remaps output_destination "
        "when_to_transfer_output": "All that a job writes comes back to its folder.",
        "request_cpus request_gpus request_memory request_disk allowed_execute_duration": (
            "Use 'resources'."
        ),
        "universe container_image docker_image": "Use 'container'.",
        "priority": "Use 'priority'.",
        "max_retries retry_until success_exit_code on_exit_remove": "Use 'retries'.",
        "max_idle max_materialize": "Use 'max_queued'.",
        "queue log log_xml initialdir submit_event_notes leave_in_queue unit files cores urgency "
        "pools fallback avoid seconds gpu_count memory_mb disk_kb": "Leave it out.",
    }.items()
    for name in names.split()
}


def literal(source: Source) -> str:
    """Text that the submit language passes on unchanged."""
    if found := _UNSPEAKABLE.search(source.text):
        raise source.error(
            f"HTCondor's submit language cannot carry the {quoted(found[0])} "
            f"in {quoted(source.text)}."
        )
    return _MACRO.sub("$(DOLLAR)", source.text)


def expression(source: Source) -> str:
    """A ClassAd expression, on one line."""
    text = " ".join(source.text.strip().splitlines())
    return literal(Source(text, source.file, source.line))


def further_commands(commands: Mapping[str, Source]) -> dict[str, str]:
    """A `condor` mapping as submit commands."""
    for name, value in commands.items():
        if advice := _OURS.get(name.lower()):
            raise value.error(f"psesweep sets the submit command '{name}' itself. {advice}")
    return {name: _value(name, value) for name, value in commands.items()}


def requirement(sweep: Sweep, pool: Pool) -> Source | None:
    """What the `condor` mappings ask of the pool's machines."""
    commands = {
        name.lower(): value for name, value in (*sweep.condor.items(), *pool.condor.items())
    }
    return commands.get("requirements")


def classad_expressions(commands: Mapping[str, Source]) -> list[Source]:
    """Those values of a `condor` mapping that HTCondor will parse as expressions."""
    return [
        value
        for name, value in commands.items()
        if name.lower() in ("requirements", "rank")
        or (_is_attribute(name) and not _PLAIN_TEXT.fullmatch(value.text))
    ]


def _is_attribute(name: str) -> bool:
    return name.startswith("+") or name.upper().startswith("MY.")


def _value(name: str, value: Source) -> str:
    # `+JobFlavour: espresso` means the word, which as an expression would be undefined.
    text = literal(value)
    return f'"{text}"' if _is_attribute(name) and _PLAIN_TEXT.fullmatch(text) else text
