"""Warnings for a shell command that could count a failed job as done, or that sh would misread."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from psesweep.model.spelling import quoted
from psesweep.model.sweep import Recipe, Source
from psesweep.sweep.bash_only import bash_only
from psesweep.sweep.hidden_failures import Way, hidden_failures
from psesweep.templating import ShellTemplate, TextTemplate, outlines
from psesweep.templating.scripts import Script, commands, parse_script

_UNSEEN_UNDER_SH: dict[Way, tuple[str, str]] = {
    "pipe": ("as a pipe has the status of its last part", "write to a file in place of the pipe"),
    "sequence": ("as the next command runs all the same", "start the command with 'set -e'"),
}
_UNSEEN_UNDER_ANY: dict[Way, str] = {
    "background": (
        "& leaves {} in the background, so the job counts as done before it ends, and even if it "
        "fails. Drop the &, or add: wait $!"
    ),
    "wait": (
        "the job counts as done even if {} fails, as a bare 'wait' always succeeds. Note each "
        'process with pid=$! and check it with: wait "$pid" || exit'
    ),
    "chain": (
        "the job counts as done even if {} fails, as a failure before && does not stop the script, "
        "even with -e. End that line with: || exit"
    ),
    "substitution": (
        "the job counts as done even if {} fails, as its $(...) is part of another command. "
        "Assign it first, as in: value=$(...) && echo $value"
    ),
}


def lint_shell(recipe: Recipe, collect: Source | None) -> Iterator[str]:
    if recipe.function:
        yield from recipe.function.warnings
    elif isinstance(command := recipe.command, Source):
        yield from _in_text(command, recipe.shell == "bash")
    else:
        argv = [outlines(TextTemplate(word))[0] for word in command]
        yield from _in_own_shell(command[0], [argv])
    for warning in _in_text(collect, recipe.shell == "bash") if collect else ():
        yield warning.replace("the job counts", "'collect' counts")


def _in_text(command: Source, is_bash: bool) -> Iterator[str]:
    scripts = list(map(parse_script, outlines(ShellTemplate(command))))
    yield from _in_scripts(command, scripts, is_bash)
    yield from _in_own_shell(command, [c.argv for script in scripts for c in commands(script)])


def _in_own_shell(command: Source, argvs: Sequence[Sequence[str]]) -> Iterator[str]:
    """A shell that the command itself starts, as in `bash -c '...'`, has none of our options."""
    for name, *words in filter(None, argvs):
        at = next((n for n, word in enumerate(words[:-1]) if re.fullmatch(r"-[a-z]*c", word)), None)
        if at is None or posixpath.basename(name) not in ("sh", "bash"):
            continue
        script = parse_script(f"set {' '.join(words[: at + 1])}\n{words[at + 1]}")
        for way, program in hidden_failures(script, strict=False):
            if way in _UNSEEN_UNDER_SH:
                cause = (
                    f"the job counts as done even if {quoted(' '.join(program.argv))} fails, "
                    f"{_UNSEEN_UNDER_SH[way][0]}. Start that shell as: bash -e -o pipefail -c"
                )
                yield str(command.error(cause))
                return


def _in_scripts(command: Source, scripts: Sequence[Script], is_bash: bool) -> Iterator[str]:
    hidden: dict[Way, str] = {}
    for script in scripts:
        for way, program in hidden_failures(script, strict=is_bash):
            hidden.setdefault(way, quoted(" ".join(word.text for word in program.words)))
    constructs = [] if is_bash else [each for script in scripts for each in bash_only(script)]
    if "chain" in hidden and hidden["chain"] == hidden.get("sequence"):
        del hidden["sequence"]  # bash would not cure it
    if warning := _under_sh(list(dict.fromkeys(constructs)), hidden):
        yield str(command.error(warning))
    for way, cause in _UNSEEN_UNDER_ANY.items():
        if way in hidden:
            yield str(command.error(cause.format(hidden[way])))


def _under_sh(constructs: list[str], hidden: dict[Way, str]) -> str | None:
    """One warning for all that `shell: bash` would cure."""
    ways = [way for way in _UNSEEN_UNDER_SH if way in hidden]
    causes = [
        f"the job counts as done even if {hidden[w]} fails, {_UNSEEN_UNDER_SH[w][0]}" for w in ways
    ]
    if constructs:
        causes.insert(0, f"only bash understands {', '.join(map(quoted, constructs[:5]))}")
    if not causes:
        return None
    others = " and ".join(_UNSEEN_UNDER_SH[way][1] for way in ways)
    otherwise = "" if constructs else f", or {others}"
    return f"the command runs under sh, and {'; and '.join(causes)}. Add 'shell: bash'{otherwise}."
