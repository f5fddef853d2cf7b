"""A host and guests, without a browser or a socket."""

import csv
import io
import json
import time

import numpy as np
import pytest

from priorpad import InputError, load
from priorpad.core import limits
from priorpad.core.editing.answers import fit_to_ask, scene_in_link
from priorpad.core.scene.schema import Ask
from priorpad.dashboard.export.room import room_figure
from priorpad.dashboard.guest import Guest, Hello
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.server import options
from priorpad.dashboard.server.channel import next_message
from priorpad.dashboard.server.rooms import Room
from priorpad.dashboard.session.host import Host
from priorpad.dashboard.session.visit import Visit
from tests.scenes import interval, line, rows

X = np.linspace(1, 9, 12)
Y = X + 0.4321 * (-1) ** np.arange(12)
SCENE = line(
    interval(5, 1.2345, 4, 0.9),
    data=rows(*zip(X, Y, strict=True)),
    output={"name": "y", "range": [0, 10], "noise": 0.5},
)
FORMULA = '=HYPERLINK("x")'


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(options, "rooms", tmp_path / "rooms.sqlite")
    return asking()


def asking(weights=None):
    found = Host.asking(fit_to_ask(load(SCENE)), Ask(text="Draw."), weights or {}, str(options.rooms))
    found.room.host()
    return found


class Phone:
    def __init__(self, host, name, **hello):
        self.name = name
        self.guest = Guest(Hello(room=host.room.key, secret=f"{host.key}{name}", **hello))
        self.count = 0

    def post(self, **event):
        self.count += 1
        self.guest.take(json.dumps({"token": "guest", "events": [event | {"n": self.count}]}))
        return self

    def answer(self, left, right):
        return self.post(type="draw", tool="curve", points=[[0, left], [10, right]]).post(
            type="send", name=self.name
        )

    @property
    def screen(self):
        return json.loads(next_message(self.guest.channel._compose, {}, False)[1])

    @property
    def lines(self):
        return " ".join(text for text, *_ in self.screen["spec"]["lines"])

    @property
    def traces(self):
        return [trace.get("name") for trace in self.screen["pad"]["figure"]["data"]]


def until(is_done):
    for _ in range(1_200):
        if is_done():
            return
        time.sleep(0.1)
    raise TimeoutError


def test_a_guest_is_blind_until_the_reveal_and_then_sees_only_the_rows_and_their_own_score(host):
    good, bad = Phone(host, FORMULA), Phone(host, "Another person")
    assert good.traces == []
    bad.answer(9, 1)
    good.answer(0, 10).post(type="draw", tool="curve", points=[[0, 5], [10, 5]])
    until(lambda: good.screen["pad"]["marks"]["samples"] == "done")
    assert "Send it again" in good.lines and "data" not in good.traces
    assert not any(
        word in json.dumps(good.screen) for word in ("Another", "1.2345", "4321", "so far", host.key)
    )

    host.set_state("revealed")
    until(lambda: "number 1 of 2" in good.lines and "number 2 of 2" in bad.lines)
    assert "That is better" in good.lines and "no better" in bad.lines
    assert "data" in good.traces and "Another" not in json.dumps(good.screen)
    assert "has closed" in good.post(type="send", name="Late").lines
    table = list(csv.DictReader(io.StringIO(host.scores_csv())))
    assert [row["name"] or row["kind"] for row in table] == [
        f"'{FORMULA}",
        "Another person",
        "pool",
        "blank",
        "posterior",
    ]

    host.hide_names(True)
    figure = room_figure(host, "svg").decode()
    assert "best guess: Guest 2" in figure and "HYPERLINK" not in figure and "Another" not in figure

    following = asking(host.earned_weights)
    for name in ("another  PERSON", FORMULA, "New"):
        Phone(following, name).answer(2, 8)
    low, high, new = (each.weight for each in following.adopted().scene.experts)
    assert low < 0.1 and (high, new) == (pytest.approx(2 - low), 1)


def test_the_pool_is_the_mixture_and_adoption_keeps_unrevealed_rows_hidden(host):
    for name, level in {"A": 2, "B": 2, "C": 2, "D": 8, "E": 5}.items():
        Phone(host, name).answer(level, level)
    host.remove(5, True)
    until(lambda: all(each.job.succeeded for each in host.room.guesses))
    marks = {mark.name: mark for mark in host.plot(LIGHT).marks}
    assert "data" not in marks and "E" not in marks
    assert np.mean(marks["median of the pool"].y) == pytest.approx(2.15, abs=0.15)
    assert np.mean(marks["middle 90% of the pool"].y[96:]) == pytest.approx(8.25, abs=0.2)
    scene = host.adopted().scene
    assert (
        scene.hides_data
        and [each.name for each in scene.experts] == list("ABCD")
        and scene.note == "Asked: Draw."
    )


def test_a_curve_replaces_the_last_and_is_no_surer_than_an_interval_on_it(host):
    phone = (
        Phone(host, "A").answer(9, 1).answer(1, 9).post(type="draw", tool="interval", points=[[5, 3], [5, 7]])
    )
    curve, _ = phone.guest.editor.scene.beliefs
    assert (curve.type, curve.curve[0], curve.tolerance) == ("near", (0, 1), 3)
    phone.post(type="send", name="A")
    until(lambda: host.room.guesses[0].job.succeeded)
    assert host.room.guesses[0].job.latest.converged


def test_a_guest_has_only_the_hosts_tools_and_a_limited_rate(host):
    phone = Phone(host, "A")
    for tool in ("point", "rises"):
        phone.post(type="draw", tool=tool, points=[[1, 1], [5, 5]])
    assert phone.guest.editor.scene == host.room.question
    assert "Draw on the plot first" in phone.post(type="send", name="A").lines
    assert "Give a name" in phone.answer(1, 2).post(type="send", name=" \u200b").lines
    for _ in range(limits.SENDS_A_MINUTE):
        phone.post(type="send", name="A")
    assert "10 sendings a minute" in phone.lines


def test_another_replica_has_the_answer_and_a_deleted_room_says_so(host):
    phone = Phone(host, "A").answer(1, 9)
    assert [each.name for each in Room(host.room.key).status.sent] == ["A"]
    assert Phone(host, "A").screen["spec"]["is_sent"]
    host.delete()
    until(lambda: "no such room" in phone.lines)
    with pytest.raises(InputError, match="no such room"):
        Host(host.key)


def test_an_answer_goes_by_link_into_the_room_or_the_open_scene(host):
    phone = (
        Phone(host, "A")
        .post(type="draw", tool="curve", points=[[0, 1], [10, 9]])
        .post(type="link", name="Zoë")
    )
    saved = scene_in_link(f"http://elsewhere/?{phone.screen['spec']['link']}")
    visit = Visit()
    assert not visit.is_answer(saved, "sketch")
    visit.open(load(SCENE))
    visit.take_room(host)
    for page in ("room", "sketch"):
        assert visit.is_answer(saved, page)
        visit.take_answers([("link", saved)], page)
    assert (
        [each.answer.name for each in host.room.guesses]
        == ["Zoë"]
        == [each.name for each in visit.editor("sketch").scene.experts]
    )
