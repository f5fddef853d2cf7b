"""Drawing on a table, and HMC on ten inputs: `python -m benchmarks.slices`."""

import json
import sys
import time
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

import priorpad
from benchmarks.data import DATA
from benchmarks.report import Row, report
from benchmarks.sketch import pen_to_paint
from priorpad.core.arrays import Floats
from tests.browser.driver import PLOT, Visitor, chromium, serving

AUTO = DATA / "real" / "auto-wide.csv"
_REDRAW = f"""() => {{
    window.redrawn = 0;
    addEventListener("keydown", (down) => document.querySelector('{PLOT}').addEventListener(
        "painted", () => (redrawn = performance.now() - down.timeStamp), {{ once: true }}
    ), {{ once: true, capture: true }});
}}"""


def curves_fall(drawn: Floats) -> bool:
    """Over 80 to 200 horsepower, nine in ten of a group's curves never climb by 1% of the axis."""
    x, y = drawn
    length = int(np.isnan(x).argmax())
    curves = y.reshape(-1, length + 1)[:, :-1][:, (x[:length] > 80) & (x[:length] < 200)]
    return bool(np.mean((curves - np.minimum.accumulate(curves, axis=1)).max(axis=1) < 0.38) >= 0.9)


def on_the_page() -> Iterator[Row]:
    scene = {"inputs": ["horsepower", "weight", "year", "origin"], "output": {"name": "mpg"}}
    with serving() as server, chromium() as browser:
        visitor = Visitor(browser, server.url)
        page = visitor.page
        with visitor.edit():
            visitor.drop(json.dumps(scene | {"data": {"csv": AUTO.read_text()}}).encode())
        visitor.wait_until_idle()
        visitor.button("Slice").click()
        redraws = []
        for weight in range(2_200, 3_600, 200):
            page.get_by_role("spinbutton", name="weight").fill(str(weight))
            page.evaluate(_REDRAW)
            page.keyboard.press("Enter")
            redraws.append(page.wait_for_function("redrawn", polling=500).json_value() / 1000)
            visitor.wait_for_page()
        yield Row("A new held value to the painted slice (s)", redraws, 0.2)
        page.keyboard.press("Escape")
        visitor.tool("falls")
        strokes = []
        for start in range(55, 80, 5):
            strokes.append(pen_to_paint(visitor, [(start, 20), (210, 20)], "posterior draws", curves_fall))
            with visitor.edit():
                visitor.button("Undo").click()
            visitor.wait_until_idle()
            page.wait_for_timeout(1_000)
        yield Row("Pen-up to painted samples that obey (s)", strokes, 1)


def ten_inputs() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((1_000, 10)), columns=list("abcdefghij"))
    frame["y"] = frame.eval("2 * a - b + sin(5 * c) + d * e") + rng.normal(0, 0.3, 1_000)
    started = time.perf_counter()
    result = priorpad.run({"inputs": list("abcdefghij"), "data": {"rows": frame}})
    yield Row("Ten inputs and 1,000 rows, the whole run (s)", [time.perf_counter() - started], 60)
    yield Row("Settled, by HMC", [result.converged and result.summary["method"] == "hmc"], least=1)


if __name__ == "__main__":
    if not AUTO.exists():
        print("The page is left out, as the table is not here: see docs/benchmarks.md.")
    sys.exit(not report(chain(on_the_page() if AUTO.exists() else (), ten_inputs())))
