"""Reads and stores results in a thread, so that no job's output holds up the loop."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from queue import Empty, SimpleQueue

from psesweep.control.events import ResultRead
from psesweep.model.attempts import Attempt
from psesweep.workspace.outputs import Outputs
from psesweep.workspace.readings import Readings
from psesweep.workspace.workspace import Workspace

_BETWEEN_ROUNDS_SECONDS = 0.5
"""Each round is a commit."""
_REST_TO_WORK = 4
_SECONDS_AT_A_STRETCH = 0.05
_CHARACTERS_UNTAKEN = 16 * 2**20


class BackgroundReader:
    """Attempts and results pass through queues, so the thread shares no state with the loop."""

    def __init__(self, workspace: Workspace) -> None:
        self.awaited = 0
        self.workspace = workspace
        """It may be replaced by one with more jobs."""
        waited_for = workspace.sweep.stages or workspace.definition.growth.adaptive
        self._pause = _BETWEEN_ROUNDS_SECONDS / (5 if waited_for else 1)
        self._attempts: SimpleQueue[Sequence[Attempt]] = SimpleQueue()
        self._results: SimpleQueue[ResultRead | Exception] = SimpleQueue()
        self._closed, self._hurry = threading.Event(), threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._work, name="psesweep results", daemon=True).start()

    def read(self, attempts: Sequence[Attempt]) -> None:
        self.awaited += len(attempts)
        self._attempts.put(attempts)

    def results(self, wait: float = 0.0) -> Iterator[ResultRead]:
        """Those that are ready. With `wait`, the thread stops sparing the loop."""
        if wait:
            self._hurry.set()
        with suppress(Empty):
            while self.awaited:
                result, wait = self._results.get(timeout=wait), 0.0
                if isinstance(result, Exception):
                    raise result
                self.awaited -= 1
                yield result

    def close(self) -> None:
        """It does not wait: whatever is unread is read when it is asked for."""
        self._closed.set()
        self._hurry.set()
        self._attempts.put([])

    def _work(self) -> None:
        try:
            attempts = self._next_attempts()
            while not self._closed.is_set():
                workspace = self.workspace
                outputs = Outputs(workspace.folder, workspace.sweep, workspace.jobs)
                with closing(workspace.readings()) as readings:
                    while workspace is self.workspace and not self._closed.is_set():
                        outputs.of(attempts)  # so that the loop finds them hashed
                        self._read(readings, attempts)
                        self._hurry.wait(self._pause)
                        attempts = self._next_attempts()
        except Exception as error:
            self._results.put(error)

    def _next_attempts(self) -> list[Attempt]:
        attempts = list(self._attempts.get())
        while not self._attempts.empty():
            attempts += self._attempts.get()
        return attempts

    def _read(self, readings: Readings, attempts: list[Attempt]) -> None:
        """Parsing holds the interpreter's lock, so it mostly rests while the loop has work."""
        rested, untaken = time.thread_time(), 0
        for attempt, reading in readings.of(attempts):
            self._results.put(self.workspace.result(attempt, reading))
            if (untaken := untaken + reading.size) > _CHARACTERS_UNTAKEN:
                untaken = 0
                while not (self._results.empty() or self._closed.wait(_SECONDS_AT_A_STRETCH)):
                    pass
            if (worked := time.thread_time() - rested) > _SECONDS_AT_A_STRETCH:
                self._hurry.wait(_REST_TO_WORK * worked)
                rested = time.thread_time()
            if self._closed.is_set():
                return
