"""Solved seeds on disk, so that an interrupted run need not solve them again."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ....cache_folder import cache_folder
from ....errors import InputError
from .guard import Outcome

_TABLE = (
    "CREATE TABLE IF NOT EXISTS solved (problem, seed, starts, outcome, PRIMARY KEY (problem, seed, starts))"
)


class Checkpoint:
    """One problem's solved seeds, in an SQLite file that may hold those of several.

    Args:
        path: The user's file. Left out, one in the cache folder, whose failures are passed over.
        identity: All that the seeds depend on.
    """

    def __init__(self, path: Path | None, identity: str) -> None:
        self._named_by_user = path is not None
        self._path = path or cache_folder("seeds") / "solved.sqlite"
        self._key = hashlib.sha256(identity.encode()).hexdigest()

    def read(self) -> dict[tuple[int, int], Outcome]:
        """All that are stored, by seed and number of starts."""
        rows = self._execute("SELECT seed, starts, outcome FROM solved WHERE problem = ?", [self._key])
        found = {(seed, starts): Outcome(*json.loads(text)) for seed, starts, text in rows}
        return {key: outcome._replace(value=np.array(outcome.value)) for key, outcome in found.items()}

    def write(self, solved: dict[tuple[int, int], Outcome]) -> None:
        """Store outcomes by seed and number of starts."""
        rows = []
        for (seed, starts), outcome in solved.items():
            text = json.dumps([outcome.value.tolist(), outcome.calls, outcome.undefined, outcome.failure])
            rows.append((self._key, seed, starts, text))
        self._execute("INSERT OR REPLACE INTO solved VALUES (?, ?, ?, ?)", *rows)

    def forget(self) -> None:
        """Drop this problem's seeds."""
        self._execute("DELETE FROM solved WHERE problem = ?", [self._key])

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
