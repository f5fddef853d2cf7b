"""What the workers have done, in an SQLite file, so that a run that is made again need not wait for it."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from time import monotonic
from typing import Any

from ..errors import InputError
from ..resources import cache_folder

_TABLE = "CREATE TABLE IF NOT EXISTS jobs (problem, job, calls, value, PRIMARY KEY (problem, job))"
_WRITE_SECONDS = 0.5


class Checkpoint:
    """One problem's jobs, by a digest of their arguments. The file may hold those of several.

    Args:
        path: The user's file. Left out, one in the cache folder, whose failures are passed over.
        identity: What tells the problem from others.
        lasting: Whether the jobs outlast a run that has ended.

    Attributes:
        reused: How many stored jobs this run has met.
    """

    def __init__(self, path: Path | None, identity: str, *, lasting: bool = False) -> None:
        self._named_by_user = path is not None
        self._path = path or cache_folder("seeds") / "solved.sqlite"
        self._key = hashlib.sha256(identity.encode()).hexdigest()
        self._lasting = lasting or self._named_by_user
        self._unwritten: list[tuple[Any, ...]] = []
        self._written_at = monotonic()
        self.reused = 0

    @cached_property
    def stored(self) -> dict[bytes, tuple[int, bytes]]:
        """From earlier runs: each job's calls, and its value."""
        rows = self._execute("SELECT job, calls, value FROM jobs WHERE problem = ?", [self._key])
        return {job: (calls, value) for job, calls, value in rows}

    def add(self, job: bytes, calls: int, value: bytes) -> None:
        """It is written within half a second, or on closing."""
        self._unwritten.append((self._key, job, calls, value))
        if monotonic() - self._written_at > _WRITE_SECONDS:
            self._write()

    def forget(self) -> None:
        """Drop this problem's jobs."""
        self.stored.clear()
        self._unwritten = []
        self._execute("DELETE FROM jobs WHERE problem = ?", [self._key])

    def close(self, *, ended: bool) -> None:
        """Keep the jobs, unless the run has come to its own end and they were only for resuming it."""
        if ended and not self._lasting:
            self.forget()
        else:
            self._write()

    def _write(self) -> None:
        self._execute("INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?)", *self._unwritten)
        self._unwritten = []
        self._written_at = monotonic()

    def _execute(self, statement: str, *rows: Sequence[Any]) -> list[Any]:
        """Where the cache's own file is full or damaged, the run goes on with no seeds kept."""
        if not self._named_by_user:
            with suppress(OSError):
                self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self._path, timeout=30)) as file, file:
                file.execute(_TABLE)
                if len(rows) == 1:
                    return file.execute(statement, rows[0]).fetchall()
                file.executemany(statement, rows)
        except sqlite3.Error as error:
            if self._named_by_user:
                raise InputError(f"checkpoint: cannot use {str(self._path)!r}: {error}.") from None
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                with suppress(OSError):
                    self._path.unlink()
        return []
