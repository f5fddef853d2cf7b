import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from priorpad import InputError, load
from priorpad.core import limits
from priorpad.core.editing.answers import Answer
from priorpad.dashboard.server.room_store import RoomStore
from tests.scenes import line, rises

RISES = load(line(rises())).beliefs
FALLS = load(line(rises("-x"))).beliefs


@pytest.fixture
def room(tmp_path):
    store = RoomStore(tmp_path / "new" / "rooms.sqlite")
    host = store.create('{"secret rows": 1}', "{}", {})
    return store, host, store.key_for(host)


def names(store, key):
    return [each.name for each in store.status(key).sent if not each.removed]


def test_a_guest_changes_only_their_own_answer_and_only_while_it_is_open(room):
    store, host, key = room
    store.send(key, "one", Answer.of("Dr A", RISES))
    with pytest.raises(InputError, match="somebody else has answered as 'dr a'"):
        store.send(key, "two", Answer.of(" dr  a ", FALLS))
    store.send(key, "two", Answer.of("B", RISES))
    store.send(key, "one", Answer.of("Dr A", FALLS))
    store.set_state(host, "revealed")
    with pytest.raises(InputError, match="closed"):
        store.send(key, "two", Answer.of("B", FALLS))
    with pytest.raises(InputError, match="cannot be opened again"):
        store.set_state(host, "open")
    assert [(each.name, '"-x"' in each.beliefs) for each in store.status(key).sent] == [
        ("Dr A", True),
        ("B", False),
    ]


def test_no_key_but_the_hosts_own_does_a_hosts_work(room):
    store, host, key = room
    store.send(key, "a guest's secret", Answer.of("A", RISES))
    before = store.status(key)
    other = store.create("{}", "{}", {})
    store.remove(other, before.sent[0].number, True)
    for wrong in (key, "a guest's secret", host[:-1], ""):
        store.delete(wrong)
        for act, *more in [
            (store.key_for,),
            (store.set_state, "revealed"),
            (store.remove, 1, True),
            (store.add, []),
        ]:
            with pytest.raises(InputError, match="no such room"):
                act(wrong, *more)
    assert store.status(key) == before
    assert not any(secret.encode() in store.path.read_bytes() for secret in (host, "a guest's secret"))
    assert store.path.stat().st_mode & 0o077 == 0


def test_a_removed_answer_stays_out_until_the_host_puts_it_back(room):
    store, host, key = room
    store.send(key, "one", Answer.of("A", RISES))
    store.remove(host, 1, True)
    with pytest.raises(InputError, match="taken your answer out"):
        store.send(key, "one", Answer.of("B", RISES))
    store.remove(host, 1, False)
    with pytest.raises(InputError, match="somebody else"):
        store.add(host, [Answer.of("C", RISES), Answer.of("A", FALLS)])
    assert names(store, key) == ["A"]


def test_what_is_deleted_or_has_expired_leaves_the_disk(room, monkeypatch):
    store, host, key = room
    store.send(key, "one", Answer.of("Somebody", RISES))
    store.delete(host)
    key = store.key_for(store.create('{"secret rows": 1}', "{}", {}))
    later = time.time() + limits.ROOM_DAYS * 86_400 + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert store.revision(key) is None
    store.purge()
    left = b"".join(path.read_bytes() for path in store.path.parent.iterdir())
    assert b"Somebody" not in left and b"secret rows" not in left


def test_replicas_that_write_at_once_lose_nothing_and_keep_the_limit(room, monkeypatch):
    store, _, key = room
    monkeypatch.setattr(limits, "ANSWERS", 20)

    def send(number):
        try:
            RoomStore(store.path).send(key, str(number), Answer.of(str(number), RISES))
        except InputError as error:
            assert "full" in str(error)
            return None
        return str(number)

    with ThreadPoolExecutor(8) as pool:
        confirmed = set(pool.map(send, range(30))) - {None}
    assert len(confirmed) == 20 and set(names(store, key)) == confirmed


def test_sizes_and_bad_files_are_refused_by_their_cause(room, tmp_path):
    store, _, key = room
    long = {"type": "near", "curve": [[n / 201, n / 203] for n in range(2_000)], "tolerance": 1}
    with pytest.raises(InputError, match="the limit is 100,000"):
        store.send(key, "one", Answer.of("A", load(line(long, long)).beliefs))
    with pytest.raises(InputError, match="Use fewer rows"):
        store.create(" " * (limits.ROOM_BYTES + 1), "{}", {})
    (tmp_path / "table.csv").write_text("x,y\n" * 100)
    with pytest.raises(InputError, match="not a database"):
        RoomStore(tmp_path / "table.csv").purge()
    assert (tmp_path / "table.csv").read_text() == "x,y\n" * 100


def test_the_first_format_of_the_file_opens(tmp_path):
    with sqlite3.connect(tmp_path / "rooms.sqlite") as database:
        database.executescript((Path(__file__).parents[2] / "frozen" / "rooms-v1.sql").read_text())
    store = RoomStore(tmp_path / "rooms.sqlite")
    assert names(store, store.key_for("the host's key")) == ["Ann"]
