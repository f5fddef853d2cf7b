"""A stroke in JupyterLab beside the same stroke on the page: `python -m benchmarks.notebook`."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.report import Row, report
from benchmarks.sketch import curves_fall, pen_to_paint
from tests.browser.driver import Visitor, chromium, serving
from tests.browser.lab import jupyterlab, opened, run_cell


def strokes(visitor: Visitor) -> list[float]:
    """Each begins a little further left, so that none is answered from a kept run."""
    visitor.tool("falls")
    found = []
    for start in np.linspace(22, 20, 7):
        visitor.wait_until_idle()
        visitor.page.wait_for_timeout(2_500)  # a notebook draws its lasting picture
        found.append(pen_to_paint(visitor, [(start, 50), (35, 50)], "posterior draws", curves_fall))
        with visitor.edit():
            visitor.button("Undo").click()
    visitor.close()
    return found


def rows() -> Iterator[Row]:
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        with serving() as server:
            on_the_page = strokes(Visitor(browser, server.url))
        with jupyterlab(Path(folder), ["import priorpad; priorpad.pad('cars')"]) as lab:
            visitor = opened(browser, lab)
            run_cell(visitor.page, 0)
            in_a_cell = strokes(visitor)
    yield Row("Pen-up to painted samples that obey, on the page (s)", on_the_page)
    yield Row("The same in JupyterLab (s)", in_a_cell, 1.5 * float(np.median(on_the_page)))


if __name__ == "__main__":
    sys.exit(not report(rows()))
