"""psesweep's own Jinja templates, and the user's replacements for them."""

import shlex
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from psesweep.errors import InputError

_BUILT_IN = Path(__file__).parents[1] / "templates"


class Templates:
    """A `templates/` folder beside the sweep file comes first; ours are also `psesweep/<name>`."""

    def __init__(self, sweep_folder: Path) -> None:
        self._own = sweep_folder / "templates"
        built_in = jinja2.FileSystemLoader(_BUILT_IN)
        loaders = [
            jinja2.FileSystemLoader(self._own, encoding="utf-8-sig"),
            built_in,
            jinja2.PrefixLoader({"psesweep": built_in}),
        ]
        self._jinja = SandboxedEnvironment(
            loader=jinja2.ChoiceLoader(loaders),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
            auto_reload=False,
        )
        self._jinja.filters |= {"sh": shlex.quote, "here": _here, "pattern": _pattern}

    def render(self, template: str, variables: dict[str, Any]) -> str:
        try:
            return self._jinja.get_template(template).render(variables)
        except (jinja2.TemplateError, UnicodeDecodeError, RecursionError, TypeError) as error:
            cause = f"the template cannot be used: {error}."
            raise InputError(cause, self._own / template, getattr(error, "lineno", None)) from None


def _here(name: str) -> str:
    """A name that no program can take for an option."""
    return shlex.quote(f"./{name}")


def _pattern(name: str) -> str:
    """As `here`, but `*` matches any text."""
    return "*".join(shlex.quote(piece) if piece else "" for piece in f"./{name}".split("*"))
