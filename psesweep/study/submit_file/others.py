"""The container, and the commands that a sweep passes on under `condor`."""

import re

from psesweep.errors import InputError
from psesweep.study.submit_file.files import Paths
from psesweep.study.submit_file.jobs import SubmittedJobs
from psesweep.sweep import load
from psesweep.workspace.checks import warnings_about

_IMAGES = ("container_image", "docker_image")
_OWN_LOG = ("log", "userlog", "log_xml")
_SPELLINGS = {"jobbatchname": "batch_name"}
_NO_CHANGE = {"notification": "never", "transfer_output": "true", "transfer_error": "true"}
_BARE_NAME = re.compile(r"(?!(true|false|undefined)$)[^\W\d][\w.@/ -]*", re.IGNORECASE)


def container(jobs: SubmittedJobs, paths: Paths) -> str:
    if jobs.constant("universe").lower() not in ("", "vanilla", "container", "docker"):
        jobs.note(["universe"], "a sweep's jobs run in the vanilla or the container universe.")
    if not (image := jobs.constant(*_IMAGES)) or "://" in image:
        return image
    if jobs.find(*_IMAGES) == "docker_image":
        return f"docker://{image}"
    return jobs.values(paths.relative(paths.in_initialdir(image)))[0]


def further_commands(jobs: SubmittedJobs, image: str) -> dict[str, str]:
    """Those that nothing else has translated. The sweep's own checks say which will do."""
    jobs.find(*_OWN_LOG)
    macros, commands = jobs.statements[0].macros.used, {}
    variables = {name.lower() for each in jobs.statements for name in each.queue.names}
    for name in [name for name in jobs.lines if name not in jobs.seen]:
        key = _key(name, jobs.lines[name].text)
        if (name in macros or name in variables) and _is_unknown(key):
            continue
        value, *others = (text.strip() for text in jobs.values(jobs.template(name)))
        if any(other != value for other in others):
            jobs.note([name], "it differs from job to job, which 'condor' cannot. Split the sweep.")
        elif value and value.lower() != _NO_CHANGE.get(name):
            value = _as_meant(key, value)
            if objection := _objection(key, value, image):
                jobs.note([name], objection)
            else:
                commands[key] = value
    return commands


def _key(name: str, text: str) -> str:
    """An attribute keeps the user's letter case."""
    if name.startswith("my.") and (found := re.match(r"(?:\+|my\.)([\w.]+)", text, re.IGNORECASE)):
        return f"+{found[1]}"
    return _SPELLINGS.get(name, name)


def _as_meant(key: str, value: str) -> str:
    if key.startswith("+") and _BARE_NAME.fullmatch(value):
        return f"({value})"  # a sweep would take the bare name of an attribute for a string
    return " ".join(value.splitlines())


def _is_unknown(key: str) -> bool:
    """To HTCondor. psesweep's own submit file has macros too, which it says to leave out."""
    objection = _objection(key, "1", "image") or ""
    return any(sign in objection for sign in ("HTCondor ignores", "will not do", "Leave it out"))


def _objection(key: str, value: str, image: str) -> str | None:
    sweep = {"command": "true", "replicates": 1, "condor": {key: value}}
    try:
        warnings = warnings_about(load(sweep | ({"container": image} if image else {})))
    except InputError as error:
        return error.cause
    return next(iter(warnings), None)
