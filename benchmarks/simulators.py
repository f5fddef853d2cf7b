"""Time the Simulators page, and score its methods: `python -m benchmarks.simulators`."""

import sys

import numpy as np

import priorpad
from benchmarks.report import Row, report
from tests.browser.driver import PLOT, Visitor, chromium, serving
from tests.scenes import builtin

REPEATS = 7

# Runs in the page: the time from the press on the dial to the first paint of regions for the new ε.
_WATCH = f"""() => {{
    const plot = document.querySelector('{PLOT}'), before = Number(plot.dataset.revision);
    window.painted = null;
    addEventListener("pointerdown", (e) => (window.penDown = e.timeStamp), {{ once: true, capture: true }});
    const watcher = new MutationObserver(() => {{
        if (Number(plot.dataset.revision) <= before || plot.dataset.samples === "stale") return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => (window.painted = performance.now() - penDown)));
    }});
    watcher.observe(plot, {{ attributeFilter: ["data-samples"] }});
}}"""


def epsilon_to_paint(visitor: Visitor) -> list[float]:
    found = []
    for share in np.linspace(0.45, 0.65, REPEATS).tolist():
        visitor.wait_until_settled()
        visitor.wait_until_idle()
        visitor.page.evaluate(_WATCH)
        visitor.turn("epsilon", share)
        found.append(visitor.page.wait_for_function("painted", polling=300).json_value() / 1000)
    return found


def variation(method: str) -> list[float]:
    scene = builtin("flat_1d", method=method, epsilon=0.1, seeds=10_000)
    summaries = [priorpad.run(scene | {"seed": seed}).summary for seed in range(3)]
    return [summary["divergence"]["total_variation"] for summary in summaries]


def main() -> None:
    rows = []
    with serving() as server, chromium() as browser:
        visitor = Visitor(browser, f"{server.url}/simulators")
        rows.append(Row("A move of ε to painted regions, flat 1D (s)", epsilon_to_paint(visitor), 0.5))
        visitor.example("Moving average")
        rows.append(Row("A move of ε to painted regions, MA2 (s)", epsilon_to_paint(visitor), 0.5))
    rows.append(Row("Flat 1D, total variation", variation("romc"), 0.03))
    rows.append(Row("The same with one box a seed", variation("classic")))
    sys.exit(not report(rows))


if __name__ == "__main__":
    main()
