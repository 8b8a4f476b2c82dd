"""The exceptions that psesweep raises on purpose. Each message is one paragraph for the user."""

from pathlib import Path


class PsesweepError(Exception):
    """The root of psesweep's exceptions."""


class InputError(PsesweepError):
    """A sweep file, table or argument is wrong. Nothing was submitted."""

    def __init__(self, cause: str, file: Path | str | None = None, line: int | None = None) -> None:
        self.cause = cause
        self.file = file
        self.line = line
        place = f"{file}, line {line}" if line else file
        super().__init__(f"{place}: {cause}" if file else cause)


class PoolError(PsesweepError):
    """HTCondor did not answer or refused a request. What it holds is unknown, not failed."""


class RefusedError(PoolError):
    """The schedd answered a submission with a no, and would do so again."""


class StudyError(PsesweepError):
    """The study's folder is in use, or cannot be read or written."""
