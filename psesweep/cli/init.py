import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from psesweep.cli.messages import say
from psesweep.errors import InputError
from psesweep.model.wording import counted

_SWEEP_PACKAGE = Path(__file__).parent.parent / "sweep"


def init(
    path: Annotated[
        Path, typer.Argument(help="The file to write, or the folder to write sweep.yaml in.")
    ] = Path("sweep.yaml"),
    submit_file: Annotated[
        Path | None,
        typer.Option("--from", metavar="JOB.sub", help="Translate this HTCondor submit file."),
    ] = None,
) -> None:
    """Write a small sweep that runs as it is, or one with a submit file's jobs.

    \b
    Example:
      psesweep init
      psesweep init --from job.sub
      psesweep submit sweep.yaml --mock
    """
    file = path / "sweep.yaml" if os.path.isdir(path) or not path.suffix else path
    name = shlex.quote(str(file))
    if submit_file is None:
        shown = name if name.isprintable() else "SWEEP"
        _write(file, {file: (_SWEEP_PACKAGE / "starter.yaml").read_text().replace("SWEEP", shown)})
        say(f"Wrote {file}. Run it on this machine with: psesweep submit {name} --mock")
        return
    from psesweep.study.submit_file import translate

    translation = translate(submit_file, file)
    _write(file, translation.files)
    for note in translation.notes:
        say(f"{'Warning' if note.lost else 'Note'}: {note}")
    written, jobs = " and ".join(map(str, translation.files)), counted(translation.jobs, "job")
    say(f"Wrote {written}, with {jobs}. List them with: psesweep expand {name}")


def _write(sweep: Path, texts: Mapping[Path, str]) -> None:
    """All of the files, or none."""
    schema = (_SWEEP_PACKAGE / "sweep.schema.json").as_uri()
    texts = {**texts, sweep: f"{texts[sweep]}\n# yaml-language-server: $schema={schema}\n"}
    written = []
    try:
        sweep.parent.mkdir(parents=True, exist_ok=True)
        for file, text in texts.items():
            with file.open("x", encoding="utf-8") as stream:
                written.append(file)
                stream.write(text)
    except OSError as error:
        for file in written:
            file.unlink()
        if isinstance(error, FileExistsError):
            advice = "Give the sweep another name." if written else "Give another name."
            raise InputError(f"it exists already. {advice}", error.filename) from None
        raise InputError(f"cannot write it: {error.strerror}. Give another path.", sweep) from None
