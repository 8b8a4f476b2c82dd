"""The process in which patterns are matched. It imports nothing of psesweep's, to start at once.

Each line of standard input is a request, and each line of standard output its answer, in JSON.
"""

import json
import re
import signal
import sys
from collections import deque
from collections.abc import Iterator
from itertools import islice

# A pattern that opens with a repeated class, as (\S+) does, and has nothing that could undo it.
_LEADING_RUN = re.compile(r"(\()?(\\[SwdD]|\.|\[\^?(?:[^\]\[\\]|\\.)+\])[+*]\??(?(1)\))(?![?*+{])")
_CHOICE_OR_REFERENCE = re.compile(r"\||\\[1-9]|\(\?[(P]")
_MOST = {"first": 1, "all": 2**19}  # more would exceed the limit on a result in any case


def find_all(pattern: str, text: str) -> Iterator[str]:
    """The items of `re.findall`.

    If (\\S+) fails at the start of a word, it fails all along it. Not trying there makes the
    search linear, where it is quadratic in the length of the word.
    """
    plain = re.compile(pattern, re.MULTILINE)
    run = None if _CHOICE_OR_REFERENCE.search(pattern) else _LEADING_RUN.match(pattern)
    position = 0
    if run:
        at_starts = re.compile(f"(?<!{run[2]}){pattern}", re.MULTILINE)
        while found := plain.match(text, position) or at_starts.search(text, position):
            if not found[0]:  # what follows an empty match has rules of its own
                break
            yield found[plain.groups] or ""
            position = found.end()
        else:
            return
    for found in plain.finditer(text, position):
        yield found[plain.groups] or ""


def _serve() -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for request in sys.stdin:
        path, patterns, which, seconds = json.loads(request)
        answer: list[list[str]] | str
        try:
            with open(path, encoding="utf-8-sig", errors="replace") as lines:
                text = "".join(f"{line.rstrip()}\n" for line in lines)  # padding hides a line's end
        except OSError as error:
            answer = str(error.strerror)
        else:
            answer = [_within(seconds, pattern, text, which) for pattern in patterns]
        print(json.dumps(answer), flush=True)


def _within(seconds: float, pattern: str, text: str, which: str) -> list[str]:
    """The kernel ends this process at the limit, even if psesweep has been killed meanwhile."""
    signal.setitimer(signal.ITIMER_PROF, seconds)
    every = find_all(pattern, text)
    found = list(deque(every, 1) if which == "last" else islice(every, _MOST[which]))
    signal.setitimer(signal.ITIMER_PROF, 0)
    return found


if __name__ == "__main__":
    _serve()
