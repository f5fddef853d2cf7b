"""A class of a hundred on one real server, on loopback: `python -m benchmarks.classroom`."""

import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.pupil import Pupil
from benchmarks.report import Row, report
from priorpad.dashboard.session.lessons import builtin_lesson
from tests.browser.driver import Server, Visitor, chromium, serving

LESSON = "rising-falling-flat"
STEP = 4
VIEWERS = 100
ARRIVAL_SECONDS = 20
SKETCHERS = 15
STROKES = 6
EDITS = 1_000


def stroke(rng: np.random.Generator) -> dict[str, Any]:
    scene: Any = builtin_lesson(LESSON).scenes[STEP - 1]
    low, high = scene.ranges[0]
    left = rng.uniform(0, 0.7)
    points = [[low + share * (high - low), np.mean(scene.output_range)] for share in (left, left + 0.25)]
    return {"type": "draw", "tool": str(rng.choice(["rises", "falls", "flat"])), "points": points}


def sketch(pupil: Pupil, seed: int, count: int, gap: float) -> list[float]:
    """Three strokes, and then each is taken back."""
    rng = np.random.default_rng(seed)
    seconds = []
    time.sleep(rng.uniform(0, gap))
    for number in range(count):
        seconds.append(pupil.edit(stroke(rng) if number % 6 < 3 else {"type": "undo"}))
        time.sleep(max(0, gap - seconds[-1]))
    return seconds


def in_the_crowd(browser: Any, url: str) -> Iterator[Row]:
    """One real browser that opens the lesson in the middle of the rush, and then draws."""
    time.sleep(ARRIVAL_SECONDS / 3)
    started = time.perf_counter()
    visitor = Visitor(browser, url)
    yield Row("The real browser, opening to painted samples (s)", [time.perf_counter() - started])
    visitor.tool("falls")
    before = visitor.revision
    visitor.drag(*stroke(np.random.default_rng(0))["points"], steps=1)
    started = time.perf_counter()
    visitor.wait_for_samples(before + 1)
    yield Row("Its stroke to painted samples (s)", [time.perf_counter() - started], 2)
    yield Row("Its errors", [len(visitor.errors)], 0)
    visitor.close()


def files_of(browser: Any, url: str) -> list[str]:
    """What a browser with an empty cache fetches. It stays until its scene is done."""
    visitor = Visitor(browser, url)
    visitor.wait_until_idle()
    visitor.close()
    return [address for address in dict.fromkeys(visitor.requests) if address.startswith("http")]


def rows(server: Server, browser: Any) -> Iterator[Row]:
    process = psutil.Process(server.process.pid)
    # The lecturer, on the step before, whose network has the same shape.
    files = files_of(browser, f"{server.url}/?lesson={LESSON}&step={STEP - 1}")
    query = f"lesson={LESSON}&step={STEP}"
    sketchers = [Pupil(server.url, f"lesson={LESSON}&step={STEP - 1}", []) for _ in range(SKETCHERS)]

    def arrive(delay: float) -> tuple[Pupil, float]:
        time.sleep(delay)
        started = time.perf_counter()
        return Pupil(server.url, query, files), time.perf_counter() - started

    def sketching(first_seed: int, count: int, gap: float) -> Iterator[list[float]]:
        return pool.map(lambda n: sketch(sketchers[n], first_seed + n, count, gap), range(SKETCHERS))

    with ThreadPoolExecutor(VIEWERS + SKETCHERS) as pool:
        strokes = sketching(0, STROKES, 5)
        arrivals = pool.map(arrive, np.random.default_rng(0).uniform(0, ARRIVAL_SECONDS, VIEWERS))
        yield from in_the_crowd(browser, f"{server.url}/?{query}")
        viewers, waits = zip(*arrivals, strict=True)
        yield Row("Opening to samples (s)", waits)
        yield Row("The same, 95th percentile (s)", [np.quantile(waits, 0.95)], 3)
        answers = np.concatenate(list(strokes))
        yield Row("An edit to its samples (s)", answers)
        yield Row("The same, 95th percentile (s)", [np.quantile(answers, 0.95)], 2)
        pupils = [*viewers, *sketchers]
        memory = []
        for part in range(1, 5):
            # Whole rounds of six, and as fast as they are answered.
            list(sketching(100 * part, 6 * -(-EDITS // (4 * SKETCHERS * 6)), 0))
            memory.append(process.memory_info().rss / 1e6)
            yield Row(f"Memory after {part} quarter(s) of the quick edits (MB)", memory[-1:])
    yield Row("Growth over the second half (MB)", [memory[-1] - memory[1]], 50)
    status = (
        Path(f"/proc/{process.pid}/status").read_text() if psutil.LINUX else f"VmHWM: {max(memory) * 977}"
    )
    yield Row("Peak memory (MB)", [float(status.split("VmHWM:")[1].split()[0]) / 976.6], 2_500)
    errors = sum(len(pupil.errors) for pupil in pupils) + server.log.count("Traceback")
    yield Row("Errors", [errors], 0)
    for pupil in pupils:
        pupil.close()
    time.sleep(3)
    yield Row("CPU with nobody there (% of a core)", [process.cpu_percent(5)], 2)


if __name__ == "__main__":
    with serving() as running, chromium() as launched:
        sys.exit(not report(rows(running, launched)))
