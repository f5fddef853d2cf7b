"""The live channel, over a real WebSocket.

Messages arrive in order, so a frame is shown to have been withheld by what comes in its place.
"""

import json
import socket
import threading
from base64 import b64decode
from contextlib import ExitStack

import numpy as np
import pytest
import uvicorn
from starlette.applications import Starlette
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from priorpad.dashboard.server import channel as channel_module
from priorpad.dashboard.server.channel import ROUTE, Channel, FramePart

PATIENCE = 60  # seconds, which only a failing test spends


@pytest.fixture(scope="module")
def port():
    server = uvicorn.Server(uvicorn.Config(Starlette(routes=[ROUTE]), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield listener.getsockname()[1]
        server.should_exit = True
        thread.join(PATIENCE)


@pytest.fixture
def connected(port):
    """Connects as assets/pad/live.js does."""
    with ExitStack() as stack:

        def open_connection(token, base=""):
            address = f"ws://127.0.0.1:{port}/{base}priorpad-live"
            browser = stack.enter_context(connect(address, proxy=None, open_timeout=PATIENCE))
            browser.send(token)
            return browser

        yield open_connection


def part(value, **more):
    return FramePart(value, lambda: value, **more)


def showing(**parts):
    channel = Channel()
    channel.publish(lambda: parts)
    return channel


def receive(browser):
    return json.loads(browser.recv(PATIENCE))


def ask(browser):
    browser.send("next")
    return receive(browser)


def test_an_unknown_token_is_turned_away_with_the_code_that_the_page_knows(connected):
    channel = showing(plot=part("private"))
    with pytest.raises(ConnectionClosedError) as closed:
        receive(connected(channel.token[:-1]))
    assert closed.value.rcvd.code == 1008


@pytest.mark.parametrize("base", ["", "class/priorpad/"])
def test_each_token_gets_its_own_frames_under_any_base_path(connected, base):
    channels = [showing(plot=part(number)) for number in range(2)]
    assert [receive(connected(each.token, base)) for each in channels] == [{"plot": 0}, {"plot": 1}]


def test_only_changed_parts_are_built_and_sent(connected):
    built = []
    plot = FramePart("the same", lambda: built.append("plot") or "curves")
    parts = {"plot": plot, "texts": part("settling")}
    channel = Channel()
    channel.publish(parts.copy)
    browser = connected(channel.token)
    assert receive(browser) == {"plot": "curves", "texts": "settling"}
    parts["texts"] = part("settled")
    channel.notify()
    assert ask(browser) == {"texts": "settled"}
    assert built == ["plot"]


def test_nothing_is_sent_until_the_browser_asks_and_then_only_the_newest(connected):
    channel = showing(plot=part(0))
    browser = connected(channel.token)
    other = showing(plot=part(0))
    other_browser = connected(other.token)
    assert receive(browser) == receive(other_browser) == {"plot": 0}
    for number in range(1, 6):
        for each in (channel, other):
            each.publish({"plot": part(number)}.copy)
        # In the course of this round trip, the server could have sent the first browser a frame too.
        assert ask(other_browser) == {"plot": number}
    assert ask(browser) == {"plot": 5}


def test_an_interim_figure_is_skipped_if_the_real_one_comes_in_time(connected, monkeypatch):
    monkeypatch.setattr(channel_module, "_INTERIM_SECONDS", 3_600)
    channel = showing(plot=part("first", interim=True))
    browser = connected(channel.token)
    assert receive(browser) == {"plot": "first"}  # as anything is better than an empty plot
    channel.publish({"plot": part("faded", interim=True), "texts": part("starting")}.copy)
    assert ask(browser) == {"texts": "starting"}
    channel.publish({"plot": part("real"), "texts": part("starting")}.copy)
    assert ask(browser) == {"plot": "real"}


def test_an_interim_figure_is_sent_unprompted_if_the_real_one_does_not_come(connected):
    channel = showing(plot=part("first"))
    browser = connected(channel.token)
    receive(browser)
    channel.publish({"plot": part("faded", interim=True)}.copy)
    assert ask(browser) == {"plot": "faded"}


def test_the_page_is_held_until_the_awaited_samples_are_painted(connected, monkeypatch):
    monkeypatch.setattr(channel_module, "_INTERIM_SECONDS", 3_600)
    channel = showing(plot=part("samples", awaited=True))
    browser = connected(channel.token)
    receive(browser)
    script = threading.Thread(target=channel.wait_for_answer, daemon=True)
    script.start()
    script.join(0.05)
    assert script.is_alive()
    browser.send("next")
    script.join(PATIENCE)
    assert not script.is_alive()


def test_a_figure_that_raises_costs_neither_the_others_nor_the_connection(connected, caplog):
    channel = showing(bad=FramePart(1, lambda: 1 / 0), nan=FramePart(1, lambda: float("nan")), good=part(3))
    browser = connected(channel.token)
    message = receive(browser)
    assert message["good"] == 3
    assert "could not be drawn" in message["bad"]["fault"] and "could not be drawn" in message["nan"]["fault"]
    assert "ZeroDivisionError" in caplog.text
    channel.publish(lambda: 1 / 0)
    assert "could not be drawn" in ask(browser)["texts"]["status"][0][0]
    channel.publish({"bad": part("mended"), "texts": part("settled")}.copy)
    assert ask(browser) == {"bad": "mended", "texts": "settled"}


@pytest.mark.parametrize("lingers", [False, True])
def test_a_browser_that_connects_again_gets_everything_and_then_the_changes(connected, lingers):
    channel = showing(plot=part(1), texts=part("a"))
    old = connected(channel.token)
    everything = receive(old)
    if not lingers:
        old.close()
    new = connected(channel.token)
    assert receive(new) == everything
    old.close()
    for text in "bc":
        channel.publish({"plot": part(1), "texts": part(text)}.copy)
        assert ask(new) == {"texts": text}


@pytest.mark.parametrize(("offset", "dtype"), [(0, "f4"), (1e9, "f8")])
def test_arrays_keep_their_gaps_and_the_digits_that_tell_them_apart(connected, offset, dtype):
    curves = offset + np.append(np.linspace(0, 1, 599), np.nan).reshape(2, 300)
    channel = showing(plot=FramePart(1, lambda: curves))
    sent = receive(connected(channel.token))["plot"]
    assert (sent["dtype"], sent["shape"]) == (dtype, "2,300")
    np.testing.assert_allclose(np.frombuffer(b64decode(sent["bdata"]), dtype), curves.ravel(), 0, 1e-6)
