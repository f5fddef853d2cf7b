"""Solved seeds on disk, so that an interrupted run need not solve them again."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from ...cache_folder import cache_folder
from ...errors import InputError
from .guard import Outcome


class Checkpoint:
    """One SQLite file holds several problems' seeds. An unwritable cache is done without."""

    def __init__(self, path: Path | None, identity: str) -> None:
        self._own, self._path = path is not None, path or cache_folder("seeds") / "solved.sqlite"
        self._key = hashlib.sha256(identity.encode()).hexdigest()

    def read(self) -> dict[tuple[int, int], Outcome]:
        """By seed and number of starts."""
        rows = []
        with self._opened() as file:
            rows = file.execute(
                "SELECT seed, starts, outcome FROM solved WHERE problem = ?", [self._key]
            ).fetchall()
        found = {(seed, starts): Outcome(*json.loads(text)) for seed, starts, text in rows}
        return {key: outcome._replace(value=np.array(outcome.value)) for key, outcome in found.items()}

    def write(self, solved: dict[tuple[int, int], Outcome]) -> None:
        rows = [(self._key, *key, json.dumps([o.value.tolist(), *o[1:]])) for key, o in solved.items()]
        with self._opened() as file:
            file.executemany("INSERT OR REPLACE INTO solved VALUES (?, ?, ?, ?)", rows)

    def forget(self) -> None:
        with self._opened() as file:
            file.execute("DELETE FROM solved WHERE problem = ?", [self._key])

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self._own:
                with suppress(OSError):
                    self._path.parent.mkdir(parents=True, exist_ok=True)
            file = _connect(str(self._path))
        except sqlite3.Error as error:
            if self._own:
                raise InputError(f"checkpoint: cannot use {str(self._path)!r}: {error}.") from None
            file = _connect(":memory:")
        with closing(file), file:
            yield file


def _connect(path: str) -> sqlite3.Connection:
    file = sqlite3.connect(path, timeout=30)
    file.execute(
        "CREATE TABLE IF NOT EXISTS solved "
        "(problem, seed, starts, outcome, PRIMARY KEY (problem, seed, starts))"
    )
    return file
