"""The user's Jinja templates, rendered as plain text or as a shell script."""

from psesweep.templating.paths import safe_path
from psesweep.templating.shell import ShellTemplate
from psesweep.templating.text import Template, TextTemplate

__all__ = ["ShellTemplate", "Template", "TextTemplate", "safe_path"]
