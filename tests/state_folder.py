"""Importing this keeps a process and its children out of the user's own state folder."""

import os
import tempfile

_FOLDER = tempfile.TemporaryDirectory(prefix="psesweep-state-", ignore_cleanup_errors=True)
os.environ["XDG_STATE_HOME"] = _FOLDER.name
