"""Time the sketch page in Chromium against the real server: `python -m benchmarks.sketch`."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.report import Row, report
from priorpad.core.arrays import Floats
from tests.browser.driver import GRAPH, PLOT, Server, Visitor, chromium, serving

# Runs in the page: from pen-up, note the time and the drawn samples at each paint of a newer scene.
_WATCH = f"""(meta) => {{
    const plot = document.querySelector('{PLOT}'), before = Number(plot.dataset.revision);
    window.watcher?.disconnect();
    window.paints = [];
    addEventListener("pointerup", (up) => (window.penUp = up.timeStamp), {{ once: true, capture: true }});
    window.watcher = new MutationObserver(() => {{
        if (Number(plot.dataset.revision) <= before || plot.dataset.samples === "stale") return;
        const {{ x, y, z }} = {GRAPH}._fullData.find((trace) => trace.meta === meta) ?? {{}};
        if (!x && !z) return;
        const values = z ? z.map((row) => Array.from(row)) : [Array.from(x), Array.from(y)];
        // A task queued from an animation frame runs once that frame has been painted.
        requestAnimationFrame(() => setTimeout(() => paints.push([performance.now() - penUp, values])));
    }});
    window.watcher.observe(plot, {{ attributeFilter: ["data-samples"] }});
}}"""


def curves_fall(drawn: Floats) -> bool:
    """Over 22 to 35 mph, 97% of the curves never climb by 1% of the axis."""
    x, y = drawn
    length = int(np.isnan(x).argmax())
    curves = y.reshape(-1, length + 1)[:, :-1][:, x[:length] > 22.5]
    climb = (curves - np.minimum.accumulate(curves, axis=1)).max(axis=1)
    return bool(np.mean(climb < 1.8) >= 0.97)


def map_is_constant_upwards(z: Floats) -> bool:
    """Mean cos² with the vertical is under 0.08 in the middle of the map, where the stroke was drawn."""
    up, across = (slope[6:-6, 18:22] for slope in np.gradient(z))
    return bool(np.mean(up**2 / (up**2 + across**2)) < 0.08)


def pen_to_paint(visitor: Visitor, stroke: list[Any], meta: str, obeys: Callable[[Floats], bool]) -> float:
    visitor.page.evaluate(_WATCH, meta)
    visitor.drag(*stroke)
    for seen in range(100):
        visitor.page.wait_for_function("(seen) => paints.length > seen", arg=seen, polling=200)
        milliseconds, values = visitor.page.evaluate("(seen) => paints[seen]", seen)
        if obeys(np.array(values, dtype=float)):
            visitor.page.evaluate("watcher.disconnect()")
            return float(milliseconds) / 1000
    raise RuntimeError("The samples never obeyed the stroke.")


def measure(visitor: Visitor, repeats: int, *sketch: Any) -> tuple[list[float], list[float]]:
    """For each seed: the time to settle, then the time for a stroke, which is undone."""
    settling, strokes = [], []
    visitor.wait_until_idle()
    for _ in range(repeats):
        started = time.perf_counter()
        with visitor.edit():
            visitor.button("New seed").click()
        visitor.wait_until_settled()
        settling.append(time.perf_counter() - started)
        strokes.append(pen_to_paint(visitor, *sketch))
        with visitor.edit():
            visitor.button("Undo").click()
    return settling, strokes


def peak_megabytes(server: Server) -> float:
    if psutil.LINUX:
        lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6
    return float(psutil.Process(server.process.pid).memory_info().rss) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    repeats = parser.parse_args().repeats
    with serving() as server, chromium() as browser:
        visitor = Visitor(browser, server.url)
        visitor.tool("falls")
        settle_1d, stroke_1d = measure(visitor, repeats, [(22, 50), (35, 50)], "posterior draws", curves_fall)
        visitor.example("Penguins")
        visitor.tool("level")
        settle_2d, stroke_2d = measure(visitor, repeats, [(45, 15), (45, 22)], "map", map_is_constant_upwards)
        memory = peak_megabytes(server)
    rows = [
        Row("Pen-up to painted samples that obey, 1D (s)", stroke_1d, 1),
        Row("Pen-up to painted samples that obey, 2D (s)", stroke_2d, 2),
        Row("Time to converged, stopping distance (s)", settle_1d, 10),
        Row("Time to converged, penguins (s)", settle_2d, 40),
        Row("Server's peak memory (MB)", [memory], 1_500),
    ]
    sys.exit(not report(rows))


if __name__ == "__main__":
    main()
