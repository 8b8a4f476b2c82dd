"""A study's SQLite file. It keeps the rollback journal, because WAL is unsafe on NFS and AFS."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple, Self

from psesweep.errors import InputError, StudyError
from psesweep.model.attempts import Attempt, AttemptKey, JobStatus, Terms
from psesweep.model.estimates import Trail
from psesweep.model.jobs import Jobs
from psesweep.model.table import Cell
from psesweep.store.rows import ATTEMPT_COLUMNS, attempt_from, attempt_row
from psesweep.store.schema import FORMAT_VERSION, format_of, migrate

DATABASE = "study.db"
_BUSY_SECONDS = 120
_ATTEMPTS = f"SELECT {', '.join(ATTEMPT_COLUMNS)} FROM attempts"
_UNDER_WAY = "(SELECT job FROM attempts WHERE state IN ('queued', 'running', 'held'))"


class StoredJob(NamedTuple):
    id: str
    parameters: Mapping[str, str]
    replicate: int
    seed: int

    @classmethod
    def of(cls, jobs: Jobs, row: int) -> Self:
        return cls(jobs.ids[row], jobs.point(row), jobs.replicate[row], jobs.seed[row])


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    @classmethod
    @contextmanager
    def writing(cls, study: Path) -> Iterator[Self]:
        """The caller holds the study's lock."""
        with _connected(study) as connection:
            migrate(connection)
            yield cls(connection)

    @classmethod
    @contextmanager
    def reading(cls, study: Path) -> Iterator[Self]:
        """One consistent view, which holds up the writer: keep it short.

        A study that is absent or in an older format is brought up to date in memory only.
        """
        with closing(sqlite3.connect(":memory:")) as copy:
            if (study / DATABASE).exists():
                with _connected(study) as connection:
                    if format_of(connection) == FORMAT_VERSION:
                        connection.execute("BEGIN")
                        yield cls(connection)
                        return
                    connection.backup(copy)
            migrate(copy)
            yield cls(copy)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._sql:
            self._sql.execute("BEGIN IMMEDIATE")
            yield

    def note(self, name: str) -> Any:
        row = self._sql.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def save_notes(self, **notes: Any) -> None:
        rows = [(name, json.dumps(value)) for name, value in notes.items()]
        self._sql.executemany("REPLACE INTO notes VALUES (?, ?)", rows)

    def save_jobs(self, jobs: Iterable[tuple[StoredJob, Terms, JobStatus]]) -> None:
        """Make these the sweep's jobs. Others stay, retired, if they have ever been submitted."""
        self._sql.execute("UPDATE jobs SET status = NULL")
        self._sql.executemany(
            "REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                (job.id, json.dumps(job.parameters), job.replicate, job.seed, *terms, status)
                for job, terms, status in jobs
            ),
        )
        self._sql.execute(
            "DELETE FROM jobs WHERE status IS NULL AND id NOT IN (SELECT job FROM attempts)"
        )

    def save_statuses(self, statuses: Mapping[str, JobStatus]) -> None:
        self._sql.executemany(
            "UPDATE jobs SET status = ? WHERE id = ? AND status IS NOT NULL",
            ((status, job) for job, status in statuses.items()),
        )

    def jobs(self, ids: Iterable[str]) -> list[StoredJob]:
        """Those of `ids` that are stored, in the order of the sweep that last had them."""
        rows = self._sql.execute(
            "SELECT id, parameters, replicate, seed FROM jobs "
            "WHERE id IN (SELECT value FROM json_each(?)) ORDER BY rowid",
            [json.dumps(list(ids))],
        )
        return [StoredJob(job, json.loads(text), *rest) for job, text, *rest in rows]

    def terms(self, *, only_under_way: bool = False) -> dict[str, Terms]:
        """For the jobs that have attempts."""
        among = _UNDER_WAY if only_under_way else "(SELECT job FROM attempts)"
        rows = self._sql.execute(f"SELECT id, fingerprint, since FROM jobs WHERE id IN {among}")
        return {job: Terms(fingerprint, since) for job, fingerprint, since in rows}

    def settled_counts(self) -> dict[str, int]:
        """How many of the sweep's jobs have each status, leaving out those under way."""
        query = "SELECT status, count(*) FROM jobs WHERE {} GROUP BY status"
        everything, under_way = (
            Counter(dict(self._sql.execute(query.format(among))))
            for among in ("status IS NOT NULL", f"id IN {_UNDER_WAY}")
        )
        return everything - under_way

    def status_counts(self, ids: Sequence[str]) -> dict[str, int]:
        query = "SELECT status, count(*) FROM jobs WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self._sql.execute(f"{query} GROUP BY status", [json.dumps(ids)]))

    def count_cancelled(self, since: float) -> int:
        query = "SELECT count(DISTINCT job) FROM attempts WHERE state = 'cancelled' AND ended >= ?"
        return int(self._sql.execute(query, [since]).fetchone()[0])

    def retired_under_way(self) -> set[str]:
        query = f"SELECT id FROM jobs WHERE id IN {_UNDER_WAY} AND status IS NULL"
        return {job for (job,) in self._sql.execute(query)}

    def attempts(self, *, only_under_way: bool = False) -> list[Attempt]:
        """All, or all those of the jobs that have a live one."""
        where = f" WHERE job IN {_UNDER_WAY}" if only_under_way else ""
        return list(map(attempt_from, self._sql.execute(_ATTEMPTS + where)))

    def latest_failures(self, limit: int) -> list[Attempt]:
        """Of the sweep's jobs that have not succeeded since."""
        unresolved = "(SELECT status FROM jobs WHERE id = job) != 'done'"
        query = f"{_ATTEMPTS} WHERE state = 'failed' AND {unresolved} ORDER BY ended DESC LIMIT ?"
        return list(map(attempt_from, self._sql.execute(query, [limit])))

    def outcome_counts(self) -> dict[tuple[str, str], int]:
        """By state and pool, the attempts that are done or failed."""
        rows = self._sql.execute(
            "SELECT state, pool, count(*) FROM attempts "
            "WHERE state IN ('done', 'failed') GROUP BY state, pool"
        )
        return {(state, pool): count for state, pool, count in rows}

    def save_attempts(self, attempts: Iterable[Attempt]) -> None:
        columns, marks = ", ".join(ATTEMPT_COLUMNS), ", ".join("?" * len(ATTEMPT_COLUMNS))
        query = f"REPLACE INTO attempts ({columns}) VALUES ({marks})"
        self._sql.executemany(query, map(attempt_row, attempts))

    def next_batch(self) -> int:
        query = "SELECT coalesce(max(batch) + 1, 0) FROM attempts"
        return int(self._sql.execute(query).fetchone()[0])

    def results(self, reader: str) -> dict[AttemptKey, dict[str, Cell]]:
        rows = self._sql.execute(
            "SELECT job, number, fields FROM results WHERE reader = ?", [reader]
        )
        return {AttemptKey(job, number): json.loads(fields) for job, number, fields in rows}

    def save_results(self, reader: str, results: Mapping[AttemptKey, Mapping[str, Cell]]) -> None:
        rows = ((*key, reader, json.dumps(fields)) for key, fields in results.items())
        self._sql.executemany("REPLACE INTO results VALUES (?, ?, ?, ?)", rows)

    def trails(self) -> list[Trail]:
        return [Trail(*row) for row in self._sql.execute("SELECT * FROM trails")]

    def save_trails(self, trails: Sequence[Trail]) -> None:
        self._sql.execute("DELETE FROM trails")
        self._sql.executemany("INSERT INTO trails VALUES (?, ?, ?, ?, ?)", map(astuple, trails))


@contextmanager
def _connected(study: Path) -> Iterator[sqlite3.Connection]:
    path = study / DATABASE
    try:
        with closing(sqlite3.connect(path, _BUSY_SECONDS, isolation_level=None)) as connection:
            if (version := format_of(connection)) > FORMAT_VERSION:
                raise InputError(
                    f"a newer psesweep wrote this study, in format {version}, and this one reads "
                    f"formats up to {FORMAT_VERSION}. Upgrade psesweep; the study is untouched.",
                    path,
                )
            yield connection
    except sqlite3.DatabaseError as error:
        raise StudyError(
            f"Cannot use {path}: {error}. If the disk or your quota is full, make room and run "
            "the command again: queued jobs carry on, and nothing finished is lost."
        ) from None
