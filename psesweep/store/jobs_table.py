"""The part of a `Store` that reads and writes its jobs."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping

from psesweep.model.attempts import JobStatus, Terms
from psesweep.model.jobs import StoredJob

UNDER_WAY = "(SELECT job FROM attempts WHERE state IN ('queued', 'running', 'held'))"
AMONG = "(SELECT value FROM json_each(?))"
_JOBS = "SELECT id, parameters, replicate, seed, stage FROM jobs"


class JobsTable:
    _sql: sqlite3.Connection
    _manifest_is_due: bool

    def save_jobs(self, jobs: Iterable[tuple[StoredJob, Terms, JobStatus | None]]) -> None:
        """Make these the sweep's jobs. Others stay, retired, if they have ever been submitted."""
        self._manifest_is_due = True
        self._sql.execute("UPDATE jobs SET status = NULL")
        self._sql.executemany(
            "REPLACE INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (job.id, json.dumps(job.parameters), *job[2:4], *terms, status, job.stage)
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

    def jobs(self, ids: Iterable[str] | None = None) -> list[StoredJob]:
        """Those of `ids`, or of the latest `submit`, in the order of the sweep that had them."""
        among = "status IS NOT NULL" if ids is None else f"id IN {AMONG}"
        rows = self._sql.execute(
            f"{_JOBS} WHERE {among} ORDER BY rowid",
            [] if ids is None else [json.dumps(list(ids))],
        )
        return [StoredJob(job, json.loads(text), *rest) for job, text, *rest in rows]

    def save_fingerprints(self, fingerprints: Mapping[str, str]) -> None:
        rows = ((fingerprint, job) for job, fingerprint in fingerprints.items())
        self._sql.executemany("UPDATE jobs SET fingerprint = ? WHERE id = ?", rows)

    def tried_jobs(self) -> list[StoredJob]:
        """Of the main stage, retired ones too, in the order of their first attempts."""
        first = "(SELECT submitted FROM attempts WHERE job = id AND number = 1)"
        query = f"{_JOBS} WHERE stage = 'main' AND {first} IS NOT NULL ORDER BY {first}, rowid"
        return [
            StoredJob(job, json.loads(text), *rest) for job, text, *rest in self._sql.execute(query)
        ]

    def parameters(self) -> list[str]:
        """The names of those of the latest `submit`."""
        query = "SELECT parameters FROM jobs WHERE status IS NOT NULL AND stage = 'main' LIMIT 1"
        rows = self._sql.execute(query)
        return [name for (text,) in rows for name in json.loads(text)]

    def submitted_jobs(self) -> list[str]:
        """Those of the latest `submit`'s main stage that have attempts."""
        query = "SELECT id FROM jobs WHERE status IS NOT NULL AND stage = 'main'"
        query += " AND id IN (SELECT job FROM attempts)"
        return [job for (job,) in self._sql.execute(query)]

    def terms(self, *, only_under_way: bool = False) -> dict[str, Terms]:
        """For the jobs that have attempts."""
        among = UNDER_WAY if only_under_way else "(SELECT job FROM attempts)"
        rows = self._sql.execute(f"SELECT id, fingerprint, since FROM jobs WHERE id IN {among}")
        return {job: Terms(fingerprint, since) for job, fingerprint, since in rows}

    def blocked(self) -> dict[str, Terms]:
        query = "SELECT id, fingerprint, since FROM jobs WHERE status = 'blocked'"
        return {job: Terms(*terms) for job, *terms in self._sql.execute(query)}

    def terms_of(self, job: str) -> Terms:
        query = "SELECT fingerprint, since FROM jobs WHERE id = ?"
        return Terms(*self._sql.execute(query, [job]).fetchone())

    def settled_counts(self) -> dict[JobStatus, int]:
        """How many of the sweep's jobs have each status, leaving out those under way."""
        query = "SELECT status, count(*) FROM jobs WHERE {} GROUP BY status"
        everything, under_way = (
            Counter(dict(self._sql.execute(query.format(among))))
            for among in ("status IS NOT NULL", f"id IN {UNDER_WAY}")
        )
        return {JobStatus(status): n for status, n in (everything - under_way).items()}

    def settled_by_stage(self) -> dict[tuple[str, JobStatus], int]:
        settled = f"status IS NOT NULL AND id NOT IN {UNDER_WAY}"
        query = f"SELECT stage, status, count(*) FROM jobs WHERE {settled} GROUP BY stage, status"
        return {(stage, JobStatus(status)): n for stage, status, n in self._sql.execute(query)}

    def stages_under_way(self) -> dict[str, str]:
        """By job."""
        query = f"SELECT id, stage FROM jobs WHERE id IN {UNDER_WAY} AND status IS NOT NULL"
        return dict(self._sql.execute(query))

    def retired_under_way(self) -> set[str]:
        query = f"SELECT id FROM jobs WHERE id IN {UNDER_WAY} AND status IS NULL"
        return {job for (job,) in self._sql.execute(query)}
