"""Rooms and their answers in SQLite: the only thing that the server stores. Replicas share the file.

A room has two keys. Its own lets a guest in, and the host's reads, reveals and deletes. Only hashes are kept
of the host's key and of the guests' secrets. Every change is one transaction, which is on the disk when it
returns.
"""

import hashlib
import json
import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from priorpad.core import limits
from priorpad.core.editing.answers import Answer, name_key
from priorpad.core.errors import InputError, quote

State: TypeAlias = Literal["open", "closed", "revealed"]

GONE = "there is no such room. Its link is cut short, or it was deleted or has expired."
_VERSION = 1
_DAY = 86_400
_LOCK_SECONDS = 20
_TABLES = (
    """CREATE TABLE rooms (
        key TEXT PRIMARY KEY, host TEXT UNIQUE NOT NULL, state TEXT NOT NULL DEFAULT 'open',
        hides_names INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0, expires REAL NOT NULL
    )""",
    # Apart, as SQLite writes a whole row again when any of it changes.
    """CREATE TABLE questions (
        room TEXT PRIMARY KEY REFERENCES rooms ON DELETE CASCADE,
        question TEXT NOT NULL, weights TEXT NOT NULL, scene TEXT NOT NULL
    )""",
    """CREATE TABLE answers (
        number INTEGER PRIMARY KEY, room TEXT NOT NULL REFERENCES rooms ON DELETE CASCADE,
        guest TEXT NOT NULL, name TEXT NOT NULL, beliefs TEXT NOT NULL, removed INTEGER NOT NULL DEFAULT 0,
        UNIQUE (room, guest)
    )""",
)


class Sent(NamedTuple):
    """An answer as it is stored."""

    number: int
    guest: str  # the hash of their secret
    name: str
    beliefs: str  # JSON
    removed: bool


class Status(NamedTuple):
    """All of a room that can change."""

    state: State
    hides_names: bool
    revision: int
    expires: float
    sent: tuple[Sent, ...]


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def written(answer: Answer) -> str:
    return json.dumps([belief.to_dict() for belief in answer.beliefs])


@dataclass(frozen=True)
class RoomStore:
    """Its methods raise InputError with the cause of a refusal."""

    path: Path

    def create(self, scene: str, question: str, weights: Mapping[str, float]) -> str:
        """Opens a room on the JSON of the host's scene and of the guests' pad. Returns the host's key."""
        if (size := len(scene.encode())) > limits.ROOM_BYTES:
            raise InputError(
                f"the scene takes {size:,} bytes, and a room keeps {limits.ROOM_BYTES:,}. Use fewer rows."
            )
        self.purge()
        key, host = secrets.token_urlsafe(12), secrets.token_urlsafe(24)
        with self._writing() as database:
            if database.execute("SELECT count(*) FROM rooms").fetchone()[0] >= limits.ROOMS:
                raise InputError(f"this server has its limit of {limits.ROOMS:,} rooms. Delete one first.")
            database.execute(
                "INSERT INTO rooms (key, host, expires) VALUES (?, ?, ?)", (key, hashed(host), _expiry())
            )
            database.execute(
                "INSERT INTO questions VALUES (?, ?, ?, ?)", (key, question, json.dumps(weights), scene)
            )
        return host

    def key_for(self, host: str) -> str:
        with self._reading() as database:
            return _room(database, "host", hashed(host))[0]

    def question(self, key: str) -> tuple[str, dict[str, float]]:
        """The guests' pad, and the weights that an earlier question has set."""
        question, weights = self._asked(key, "question, weights")
        return question, json.loads(weights)

    def scene(self, key: str) -> str:
        return self._asked(key, "scene")[0]

    def revision(self, key: str) -> int | None:
        """It rises with every change. None once the room is gone."""
        with self._reading() as database:
            found = database.execute(
                "SELECT revision FROM rooms WHERE key = ? AND expires > ?", (key, time.time())
            )
            return next((revision for (revision,) in found), None)

    def status(self, key: str) -> Status:
        with self._reading() as database:
            _, state, hides_names, revision, expires = _room(database, "key", key)
            return Status(state, bool(hides_names), revision, expires, _sent(database, key))

    def send(self, key: str, secret: str, answer: Answer) -> None:
        """Stores a guest's answer, in place of their last."""
        with self._writing() as database:
            if _room(database, "key", key)[1] != "open":
                raise InputError("the host has closed the question.")
            _put(database, key, hashed(secret), answer)

    def add(self, host: str, answers: Sequence[Answer]) -> None:
        """Stores all the answers that the host was sent, or none. A file replaces one of the same name."""
        with self._writing() as database:
            key = _room(database, "host", hashed(host))[0]
            for answer in answers:
                guest = f"file {name_key(answer.name)}"
                database.execute("DELETE FROM answers WHERE room = ? AND guest = ? AND removed", (key, guest))
                _put(database, key, guest, answer)

    def set_state(self, host: str, state: State) -> None:
        with self._writing() as database:
            key, before, *_ = _room(database, "host", hashed(host))
            if before == "revealed" != state:
                raise InputError("the data have been seen, so the question cannot be opened again.")
            database.execute("UPDATE rooms SET state = ? WHERE key = ?", (state, key))
            _touch(database, key)

    def hide_names(self, host: str, hidden: bool) -> None:
        with self._writing() as database:
            key = _room(database, "host", hashed(host))[0]
            database.execute("UPDATE rooms SET hides_names = ? WHERE key = ?", (hidden, key))
            _touch(database, key)

    def remove(self, host: str, number: int, removed: bool) -> None:
        """Takes an answer out of the pool, or puts it back."""
        with self._writing() as database:
            key = _room(database, "host", hashed(host))[0]
            sent = _sent(database, key)
            for each in [each for each in sent if each.number == number and not removed]:
                _check_name(sent, each.guest, each.name)
            database.execute(
                "UPDATE answers SET removed = ? WHERE room = ? AND number = ?", (removed, key, number)
            )
            _touch(database, key)

    def delete(self, host: str) -> None:
        with self._writing() as database:
            database.execute("DELETE FROM rooms WHERE host = ?", (hashed(host),))

    def purge(self) -> None:
        """Deletes the rooms that have expired."""
        with self._writing() as database:
            database.execute("DELETE FROM rooms WHERE expires <= ?", (time.time(),))

    def _asked(self, key: str, columns: str) -> tuple[str, ...]:
        with self._reading() as database:
            _room(database, "key", key)
            return tuple(
                database.execute(f"SELECT {columns} FROM questions WHERE room = ?", (key,)).fetchone()
            )

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        if not self.path.exists():
            raise InputError(GONE)
        with self._transaction("DEFERRED") as database:
            yield database

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("IMMEDIATE") as database:
            yield database

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        """With the rollback journal, which unlike a write-ahead log keeps no copy of what was deleted."""
        try:
            if not self.path.exists():
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.path.touch(mode=0o600)
            with closing(sqlite3.connect(self.path, _LOCK_SECONDS, isolation_level=None)) as database:
                for setting in ("synchronous = EXTRA", "secure_delete = ON", "foreign_keys = ON"):
                    database.execute(f"PRAGMA {setting}")
                database.execute(f"BEGIN {kind}")
                _prepare(database)
                yield database
                database.execute("COMMIT")
        except (OSError, sqlite3.DatabaseError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise StoreError(f"the server cannot use its file of rooms: {cause}.") from error


class StoreError(InputError):
    """The file has failed, perhaps only for now, which says nothing about the room."""


def _prepare(database: sqlite3.Connection) -> None:
    [version] = database.execute("PRAGMA user_version").fetchone()
    if version > _VERSION:
        raise StoreError("a later priorpad made this server's file of rooms. Upgrade to open it.")
    for statement in () if version else (*_TABLES, f"PRAGMA user_version = {_VERSION}"):
        database.execute(statement)


def _room(database: sqlite3.Connection, column: str, value: str) -> tuple[str, State, int, int, float]:
    query = f"SELECT key, state, hides_names, revision, expires FROM rooms WHERE {column} = ? AND expires > ?"
    if (found := database.execute(query, (value, time.time())).fetchone()) is None:
        raise InputError(GONE)
    return found  # type: ignore[no-any-return]


def _sent(database: sqlite3.Connection, key: str) -> tuple[Sent, ...]:
    query = "SELECT number, guest, name, beliefs, removed FROM answers WHERE room = ? ORDER BY number"
    return tuple(map(Sent._make, database.execute(query, (key,))))


def _put(database: sqlite3.Connection, key: str, guest: str, answer: Answer) -> None:
    if (size := len(beliefs := written(answer))) > limits.ANSWER_BYTES:
        raise InputError(f"the answer takes {size:,} bytes; the limit is {limits.ANSWER_BYTES:,}.")
    sent = _sent(database, key)
    own = next((each for each in sent if each.guest == guest), None)
    if own and own.removed:
        raise InputError("the host has taken your answer out.")
    if own is None and (
        sum(not each.removed for each in sent) >= limits.ANSWERS or len(sent) >= 2 * limits.ANSWERS
    ):
        raise InputError(f"the room is full, with its limit of {limits.ANSWERS} answers.")
    _check_name(sent, guest, answer.name)
    database.execute(
        "INSERT INTO answers (room, guest, name, beliefs) VALUES (?, ?, ?, ?) "
        "ON CONFLICT (room, guest) DO UPDATE SET name = excluded.name, beliefs = excluded.beliefs",
        (key, guest, answer.name, beliefs),
    )
    _touch(database, key)


def _check_name(sent: Sequence[Sent], guest: str, name: str) -> None:
    if name_key(name) in {name_key(each.name) for each in sent if each.guest != guest and not each.removed}:
        raise InputError(f"somebody else has answered as {quote(name)}. Add a letter or a surname.")


def _touch(database: sqlite3.Connection, key: str) -> None:
    database.execute("UPDATE rooms SET revision = revision + 1, expires = ? WHERE key = ?", (_expiry(), key))


def _expiry() -> float:
    return time.time() + limits.ROOM_DAYS * _DAY
