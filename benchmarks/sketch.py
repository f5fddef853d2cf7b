"""Time the sketch page in Chromium against the real server: `python -m benchmarks.sketch`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.report import Row, report
from priorpad.core.arrays import Floats
from tests.browser.driver import GRAPH, PLOT, Visitor, chromium, serving

REPEATS = 5

# Runs in the page: from pen-up, note the time and the drawn samples at each paint of a newer scene.
_WATCH = f"""(meta) => {{
    const plot = document.querySelector('{PLOT}'), before = Number(plot.dataset.revision);
    window.watcher?.abort();
    window.watcher = new AbortController();
    window.paints = [];
    addEventListener("pointerup", (up) => (window.penUp = up.timeStamp), {{ once: true, capture: true }});
    plot.addEventListener("painted", ({{ detail }}) => {{
        if (detail.revision <= before || detail.samples === "stale") return;
        const {{ x, y, z }} = plot.plot.traces.find((trace) => trace.meta === meta) ?? {{}};
        if (x || z) paints.push([performance.now() - penUp, z ?? [x, y], detail.samples]);
    }}, {{ signal: watcher.signal }});
}}"""
_SETTLE = """() => {
    window.settled = 0;
    addEventListener("pointerup", (up) => {
        let busy = false;
        const watcher = new MutationObserver(() => {
            if (!document.querySelector(".pp-status.pp-good")) busy = true;
            else if (busy) (settled = performance.now() - up.timeStamp), watcher.disconnect();
        });
        watcher.observe(document.querySelector("[data-slot=status]"), { childList: true });
    }, { once: true, capture: true });
}"""
# From pen-up, the times at which the status line first says that the posterior is settled, and that all is.
_WORDS = """() => {
    window.said = {};
    addEventListener("pointerup", (up) => {
        const slot = document.querySelector("[data-slot=status]");
        const watcher = new MutationObserver(() => {
            const now = performance.now() - up.timeStamp;
            if (/^(posterior )?settled/.test(slot.textContent)) said.posterior ??= now;
            if (slot.textContent.startsWith("settled")) (said.all = now), watcher.disconnect();
        });
        watcher.observe(slot, { childList: true });
    }, { once: true, capture: true });
}"""
_LAG = """() => {
    const note = (move) =>
        move.buttons && requestAnimationFrame(() => lags.push(performance.now() - move.timeStamp));
    if (!window.lags) addEventListener("pointermove", note, true);
    window.lags = [];
}"""
_FIRST = """document.addEventListener("painted", ({ detail }) => {
    if (detail.samples && detail.samples !== "stale") window.first ??= Date.now();
}, true)"""
_READ = "(seen) => [paints[seen][0], paints[seen][1].map((row) => Array.from(row))]"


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
        milliseconds, values = visitor.page.evaluate(_READ, seen)
        if obeys(np.array(values, dtype=float)):
            return float(milliseconds) / 1000
    raise RuntimeError("The samples never obeyed the stroke.")


def pen_lag(visitor: Visitor, stroke: list[Any]) -> float:
    """The median time from a move of the pen to its ink, in a stroke that is then dropped."""
    visitor.page.evaluate(_LAG)
    visitor.page.mouse.move(*(ends := visitor.pixels(stroke))[0])
    visitor.page.mouse.down()
    visitor.page.mouse.move(*ends[1], steps=20)
    visitor.page.keyboard.press("Escape")
    visitor.page.mouse.up()
    return float(np.median(visitor.page.evaluate("lags"))) / 1000


def measure(visitor: Visitor, name: str, targets: tuple[float, float], *sketch: Any) -> Iterator[Row]:
    """For each seed: the time to settle, then a stroke and the frames after it, then the pen under load."""
    found = []
    for _ in range(REPEATS):
        visitor.wait_until_idle()
        visitor.page.evaluate(_SETTLE)
        with visitor.edit():
            visitor.button("New seed").click()
        settling = visitor.page.wait_for_function("settled", polling=500).json_value() / 1000
        visitor.wait_until_idle()
        stroke = pen_to_paint(visitor, *sketch)
        visitor.page.wait_for_function("paints.at(-1)[2] === 'done'", polling=500)
        times = visitor.page.evaluate("paints.filter((each) => each[2] === 'sampling').map(([time]) => time)")
        with visitor.edit():
            visitor.button("New seed").click()
        rate = 1000 * (len(times) - 1) / np.ptp(times) if len(times) > 2 else np.nan
        found.append((stroke, settling, rate, pen_lag(visitor, sketch[0])))
        for button in ("Undo", "Undo"):
            with visitor.edit():
                visitor.button(button).click()
    strokes, settlings, rates, lags = np.transpose(found)
    yield Row(f"Pen-up to painted samples that obey, {name} (s)", strokes, targets[0])
    yield Row(f"Time to converged, {name} (s)", settlings, targets[1])
    if len(rates := rates[np.isfinite(rates)]):  # a quick run ends within a few frames
        yield Row(f"Frames a second while sampling, {name}", rates, least=10)
    yield Row(f"A move of the pen to its ink while sampling, {name} (s)", lags, 0.05)


def curves_rise(drawn: Floats) -> bool:
    """97% of the curves never fall by 1% of the axis."""
    x, y = drawn
    curves = y.reshape(-1, int(np.isnan(x).argmax()) + 1)[:, :-1]
    return bool(np.mean((np.maximum.accumulate(curves, axis=1) - curves).max(axis=1) < 1.4) >= 0.97)


def on_a_dropped_table(visitor: Visitor) -> Iterator[Row]:
    """A Hill curve at ten half-log doses, three times each, and a stroke "rises" across it."""
    found = []
    doses = np.repeat(np.r_[0, np.geomspace(0.1, 1_000, 9)], 3)
    for seed in range(REPEATS + 1):
        responses = 100 * doses / (doses + 2) + np.random.default_rng(seed).normal(0, 4, len(doses))
        lines = [f"{dose:.3g},{response:.1f}" for dose, response in zip(doses, responses, strict=True)]
        with visitor.edit():
            visitor.drop("\n".join(["dose,response", *lines]).encode(), "assay.csv")
        visitor.wait_until_idle()
        visitor.tool("rises")
        visitor.page.evaluate(_WORDS)
        left, right = visitor.page.evaluate(f"{GRAPH}.layout.xaxis.range")
        obeying = pen_to_paint(visitor, [(left, 50), (right, 50)], "posterior draws", curves_rise)
        said = visitor.page.wait_for_function("said.all && said", polling=200).json_value()
        found.append((obeying, said["posterior"] / 1000, said["all"] / 1000))
        with visitor.edit():
            visitor.button("Undo").click()
    obeying, posterior, checked = np.transpose(found[1:])  # the first warms the server up
    yield Row("Pen-up to painted samples that obey, a dropped table (s)", obeying, 0.25)
    yield Row("Pen-up to a settled posterior, a dropped table (s)", posterior, 1)
    yield Row("Pen-up to the tick, with the prior and all checks (s)", checked)


def first_samples(browser: Any, cache: str) -> float:
    """In a browser that is open already, but has never seen the page."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page = context.new_page()
        page.add_init_script(_FIRST)
        started = time.time()
        with serving(env=os.environ | {"PRIORPAD_CACHE_DIR": cache}) as server:
            page.goto(server.url, wait_until="commit")
            painted = page.wait_for_function("window.first", polling=1_000).json_value()
            page.wait_for_selector(".pp-status.pp-good")
    return float(painted / 1000 - started)


def help_seconds() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "priorpad", "--help"], check=True, capture_output=True)
    return time.perf_counter() - started


def rows() -> Iterator[Row]:
    yield Row("priorpad --help (s)", [help_seconds() for _ in range(REPEATS)], 0.3)
    with chromium() as browser:
        starts = []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as cache:
                starts.append([first_samples(browser, cache) for _ in range(2)])
        yield Row("Command to first samples, the first time (s)", [first for first, _ in starts], 12)
        yield Row("The same with a warm cache (s)", [second for _, second in starts], 5)
        with serving() as server:
            visitor = Visitor(browser, server.url)
            visitor.tool("falls")
            yield from measure(visitor, "1D", (0.25, 3), [(22, 50), (35, 50)], "posterior draws", curves_fall)
            yield from on_a_dropped_table(visitor)
            visitor.example("Penguins")
            visitor.tool("level")
            yield from measure(visitor, "2D", (0.5, 15), [(45, 15), (45, 22)], "map", map_is_constant_upwards)


if __name__ == "__main__":
    sys.exit(not report(rows()))
