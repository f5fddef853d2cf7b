"""Time a study's plan, in Python and on the page: `python -m benchmarks.planning`."""

import sys
import time
from collections.abc import Iterator

import priorpad
from benchmarks.report import Row, report
from tests.browser.driver import Visitor, chromium, serving

DOSES = [0, 100, 200, 300, 400]
SIZES = [20, 40, 80, 160, 320]
CLAIM = "response at 200 minus response at 0 above 30"
CURVE = '[data-surface="assurance"]'
# From pen-up, the times at which the curve of a newer plan is first painted, and is final.
_WATCH = f"""() => {{
    const plot = document.querySelector('{CURVE}'), before = Number(plot.dataset.revision);
    window.watcher?.abort();
    window.watcher = new AbortController();
    window.seen = {{}};
    window.penUp = 0;
    addEventListener("pointerup", (up) => (window.penUp = up.timeStamp), {{ once: true, capture: true }});
    plot.addEventListener("painted", ({{ detail }}) => {{
        if (!penUp || detail.revision <= before || detail.samples === "stale") return;
        seen.first ??= performance.now() - penUp;
        if (detail.samples === "done") seen.done ??= performance.now() - penUp;
    }}, {{ signal: watcher.signal }});
}}"""


def in_python() -> Iterator[Row]:
    fits, plans = [], []
    for seed in range(6):
        began = time.perf_counter()
        result = priorpad.run(priorpad.load("emax").to_dict() | {"seed": seed})
        fitted = time.perf_counter()
        result.plan(DOSES, SIZES, CLAIM, noise=10)
        fits.append(fitted - began)
        plans.append(time.perf_counter() - fitted)
    # The first of each compiles.
    yield Row("A fit of emax, s", fits[1:])
    yield Row("Its first plan of five sizes, s", plans[1:])
    yield Row("That plan, in fits", [plan / fit for plan, fit in zip(plans[1:], fits[1:], strict=True)], 3)


def on_the_page() -> Iterator[Row]:
    with serving() as server, chromium() as browser:
        visitor = Visitor(browser, server.url)
        visitor.example("Priors for an Emax model")
        visitor.wait_until_settled()
        visitor.drawer("Plan a study")
        page = visitor.page
        page.get_by_label("Noise of a row", exact=True).fill("20")
        page.keyboard.press("Enter")
        page.wait_for_selector(f'{CURVE}[data-samples="done"]')
        page.locator('[data-surface="places"]').scroll_into_view_if_needed()
        seen = []
        for move in range(7):
            visitor.wait_until_idle()
            page.evaluate(_WATCH)
            visitor.turn("places", 0.37 - 0.02 * move, 0.35 - 0.02 * move)
            page.wait_for_function("seen.done")
            seen.append(page.evaluate("seen"))
    yield Row("A marker's move to the redrawn curve, s", [each["first"] / 1_000 for each in seen], 1)
    yield Row("To its final figures, s", [each["done"] / 1_000 for each in seen])


if __name__ == "__main__":
    sys.exit(not report([*in_python(), *on_the_page()]))
