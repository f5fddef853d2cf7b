"""A room's host and guests, in a browser or speaking the guests' protocol. The benchmarks use this too."""

import json
import secrets
import time
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

from websockets.sync.client import connect

from tests.browser.driver import PATIENCE_MS, Visitor

PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
ROOM = ".pp-plot[data-surface=room]"


def ask(host, question, tools=()):
    """From the Sketch page. `tools` are those to switch. Returns the guests' link."""
    host.button("Share").click()
    host.button("Ask others to draw").click()
    host.page.get_by_label("The question", exact=True).fill(question)
    for tool in tools:
        host.page.get_by_role("button", name=tool, exact=True).click()
    host.button("Open the room").click()
    host.page.wait_for_selector(f'{ROOM}[data-answers="0"]')
    return host.page.locator(".st-key-link code").inner_text()


def swipe(visitor, *points):
    """A finger's stroke, through these places in the axes' units."""
    touch = visitor.context.new_cdp_session(visitor.page)
    for index, (x, y) in enumerate(visitor.pixels(points)):
        event = {"type": "touchMove" if index else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        touch.send("Input.dispatchTouchEvent", event)
    visitor.page.wait_for_timeout(150)  # Chromium takes the next tap after a fling for a stop
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def send(phone: Visitor, name):
    phone.page.get_by_label("Your name").fill(name)
    phone.page.locator("#send").tap()
    phone.page.get_by_role("button", name="Sent", exact=True).wait_for()


class Guest:
    """It keeps every message that it is sent."""

    def __init__(self, link, secret=None, **hello):
        address = urlsplit(link)
        self.secret = secret or secrets.token_hex(16)
        self.messages = []
        self.spec = self.marks = None
        self._count = 0
        url = f"ws://{address.netloc}{address.path.removesuffix('answer')}priorpad-guest"
        self.socket = connect(url, max_size=None, proxy=None, compression=None).__enter__()
        self.socket.send(
            json.dumps({"room": parse_qs(address.query)["room"][0], "secret": self.secret} | hello)
        )
        self.until(lambda: self.spec and self.marks)

    @property
    def lines(self):
        return " ".join(text for text, *_ in self.spec["lines"])

    def until(self, is_done, seconds=PATIENCE_MS / 1_000):
        end = time.monotonic() + seconds
        while not is_done():
            self.messages.append(self.socket.recv(max(end - time.monotonic(), 0)))
            parts = json.loads(self.messages[-1])
            self.spec = parts.get("spec", self.spec)
            self.marks = parts["pad"]["marks"] if "pad" in parts else self.marks
            self.socket.send("next")

    def watch(self, seconds):
        """Takes frames for so long."""
        with suppress(TimeoutError):
            self.until(lambda: False, seconds)

    def post(self, **event):
        self._count += 1
        self.socket.send(json.dumps({"token": "guest", "events": [event | {"n": self._count}]}))
        self.until(lambda: self.spec["acknowledged"] == self._count)

    def draw(self, tool, points):
        """Returns once samples of the new statements have arrived."""
        self.post(type="draw", tool=tool, points=points)
        self.until(
            lambda: (
                self.marks["revision"] == self.spec["pad"]["revision"] and self.marks["samples"] != "stale"
            )
        )

    def send(self, name):
        self.post(type="send", name=name)
        return self.spec["is_sent"]
