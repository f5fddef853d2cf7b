"""A hundred guests answer one question on one real server, on loopback: `python -m benchmarks.room`.

The host and one guest, at a phone's size, are real browsers. All of them share the machine with the server.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

import priorpad
from benchmarks.report import Row, report
from priorpad.core.editing import edits
from priorpad.core.editing.answers import Answer, collected, fit_to_ask, question_of
from priorpad.core.scene.schema import Ask
from priorpad.dashboard.session.sketch_editor import SketchEditor
from priorpad.dashboard.views.sketch.gestures import handle
from tests.browser.driver import SERVE, Server, Visitor, chromium, serving
from tests.browser.guests import PHONE, ROOM, Guest, ask, send, swipe

GUESTS = 100
ARRIVAL_SECONDS = 45
GAP_SECONDS = 3  # between a guest's strokes
# When the host's plot first showed each number of answers.
COUNTING = f"""() => {{
    const plot = document.querySelector("{ROOM}");
    window.counts = [];
    const count = () => counts.push([Date.now() / 1000, Number(plot.dataset.answers)]);
    new MutationObserver(count).observe(plot, {{ attributes: true }});
}}"""


def strokes(rng: np.random.Generator) -> list[tuple[str, list[list[float]]]]:
    """A shaky curve, perhaps drawn twice or with an interval on it; or intervals, perhaps under "rises"."""
    top = rng.uniform(50, 150)
    power = rng.uniform(0.8, 2)

    def curve() -> tuple[str, list[list[float]]]:
        x = np.linspace(rng.uniform(0, 3), rng.uniform(30, 35), 80)
        return "curve", np.column_stack(
            [x, top * (x / 35) ** power + np.cumsum(rng.normal(0, 0.7, 80))]
        ).tolist()

    def interval(low: float, high: float) -> tuple[str, list[list[float]]]:
        x = rng.uniform(low, high)
        half = rng.uniform(6, 25)
        return "interval", [[x, top * (x / 35) ** power + side * half] for side in (-1, 1)]

    return [
        [curve()],
        [curve(), curve()],
        [curve(), interval(10, 30)],
        [interval(2, 10), interval(12, 22), interval(24, 35)],
        [("rises", [[0, 50], [35, 50]]), interval(5, 15), interval(20, 35)],
    ][rng.integers(5)]


def answer(link: str, files: list[str], number: int) -> tuple[Guest, list[float], float]:
    """The guest, the seconds from each stroke to its samples, and when they sent."""
    rng = np.random.default_rng(number)
    time.sleep(rng.uniform(0, ARRIVAL_SECONDS))
    with closing(HTTPConnection(urlsplit(link).netloc)) as connection:
        for file in files:
            connection.request("GET", urlsplit(file).path, headers={"Accept-Encoding": "gzip"})
            connection.getresponse().read()
    guest = Guest(link)
    waits = []
    for tool, points in strokes(rng):
        started = time.perf_counter()
        guest.draw(tool, points)
        waits.append(time.perf_counter() - started)
        guest.watch(GAP_SECONDS)
    sent = time.time()
    assert guest.send(f"Guest {number}"), guest.lines
    return guest, waits, sent


def until_settled(host: Visitor) -> None:
    host.page.wait_for_selector(f'{ROOM}[data-answers="{GUESTS}"]')
    host.page.wait_for_selector(f'.pp-status:not(.pp-busy):has-text("{GUESTS} answers")')


def peak_megabytes(server: Server) -> float:
    return float(Path(f"/proc/{server.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 976.6


def answering(server: Server, host: Visitor, browser: Any) -> Iterator[Row]:
    link = ask(host, "How far does a car of the 1920s go before it stops?", ["rises"])
    host.page.evaluate(COUNTING)
    first = Visitor(browser, link, **PHONE)
    files = [address for address in dict.fromkeys(first.requests) if address.startswith("http")]
    first.close()
    begun = time.time()
    with ThreadPoolExecutor(GUESTS) as pool:
        answers = pool.map(lambda number: answer(link, files, number), range(1, GUESTS))
        time.sleep(ARRIVAL_SECONDS / 2)
        started = time.perf_counter()
        phone = Visitor(browser, link, **PHONE)
        yield Row("The real phone, opening to its pad (s)", [time.perf_counter() - started])
        with phone.edit():
            swipe(phone, *((x, 3 * x) for x in range(1, 35, 2)))
            started = time.perf_counter()
        yield Row("Its stroke to painted samples (s)", [time.perf_counter() - started], 2)
        own = time.time()
        send(phone, "The phone")
        guests, waits, sent = zip(*answers, strict=True)
        sent = np.sort([*sent, own])
        yield Row("The first arrival to the last answer (s)", [sent[-1] - begun], 60)
        until_settled(host)
        yield Row("The last answer to the settled pool (s)", [time.time() - sent[-1]], 30)
        yield Row("A stroke to its samples (s)", np.concatenate(waits))
        yield Row("The same, 95th percentile (s)", [np.quantile(np.concatenate(waits), 0.95)], 2)
        times, counts = np.array(host.page.evaluate("counts")).T
        delays = times[np.searchsorted(np.maximum.accumulate(counts), np.arange(1, GUESTS + 1))] - sent
        yield Row("Send to the host's plot (s)", delays)
        yield Row("The same, 95th percentile (s)", [np.quantile(delays, 0.95)], 2)
        yield Row("Answers that cannot be relied on", [host.page.locator(".pp-guest-line.pp-bad").count()])
        started = time.perf_counter()
        host.button("Reveal the data").click()
        list(pool.map(lambda guest: guest.until(lambda: "You are number" in guest.lines), guests))
        phone.page.wait_for_selector(".pp-score")
        yield Row("Reveal to every guest's score (s)", [time.perf_counter() - started])
    yield Row("Peak memory (MB)", [peak_megabytes(server)], 2_500)
    yield Row("Errors", [len(host.errors + phone.errors) + server.log.count("Traceback")], 0)
    phone.close()


def adopted(label: str, count: int, target: float | None = None, **parts: Any) -> Row:
    """A whole warm run of a scene with so many of those answers as its experts."""
    scene = edits.change(fit_to_ask(priorpad.load("cars")), **parts)
    question = question_of(scene, Ask(text="How far?", tools=("curve", "interval", "rises")))
    answers = []
    for number in range(count):
        editor = SketchEditor(question)
        for tool, points in strokes(np.random.default_rng(number)):
            handle(editor, {"type": "draw", "tool": tool, "points": points})
        answers.append(Answer.of(f"Guest {number}", editor.scene.beliefs))
    priorpad.run(collected(scene, answers[:2]).scene)
    started = time.perf_counter()
    result = priorpad.run(collected(scene, answers).scene)
    doubt = "" if result.converged else ", NOT CONVERGED"
    return Row(f"{count} adopted experts, {label}{doubt} (s)", [time.perf_counter() - started], target)


def rows(browser: Any, folder: str) -> Iterator[Row]:
    settings = {"env": os.environ | {"PRIORPAD_ROOMS": f"{folder}/rooms.sqlite"}}
    with serving(SERVE, **settings) as server:
        host = Visitor(browser, server.url)
        host.wait_until_idle()
        yield from answering(server, host, browser)
        host.drawer("Your own link")
        own = host.page.locator(".st-key-host-link code").inner_text()
        host.close()
        server.process.kill()
    with serving(SERVE, port=urlsplit(own).port, **settings) as server:
        started = time.perf_counter()
        host = Visitor(browser, own, ready=ROOM)
        until_settled(host)
        yield Row(
            "After a kill: the host's link to the settled pool (s)", [time.perf_counter() - started], 30
        )
        yield Row("Answers lost", [GUESTS - host.page.locator(".pp-guest-line").count()], 0)
        yield Row("Peak memory of that server (MB)", [peak_megabytes(server)], 2_500)
        host.close()
    yield adopted("the smooth model's prior", GUESTS, 30, data=None)
    yield adopted("its posterior too", 10)
    yield adopted("the network's prior", 10, data=None, network={})


if __name__ == "__main__":
    with chromium() as launched, tempfile.TemporaryDirectory() as scratch:
        sys.exit(not report(rows(launched, scratch)))
