"""Time the dose and Emax examples, and check their odds: `python -m benchmarks.elicitation`."""

import sys

import numpy as np

import priorpad
from benchmarks.report import Row, report
from benchmarks.sketch import pen_to_paint
from priorpad.core.arrays import Floats
from tests.browser.driver import SERVE, Visitor, chromium, serving

REPEATS = 5


def curves_stay_high(drawn: Floats) -> bool:
    """From 300 mg, 97% of the curves are above 59."""
    x, y = drawn
    length = int(np.isnan(x).argmax())
    return bool(np.mean(y.reshape(-1, length + 1)[:, :-1][:, x[:length] > 300].min(axis=1) > 59) >= 0.97)


def range_strokes(visitor: Visitor) -> list[float]:
    seconds = []
    visitor.tool("range")
    for _ in range(REPEATS):
        visitor.wait_until_settled()
        seconds.append(pen_to_paint(visitor, [(300, 60), (400, 100)], "prior draws", curves_stay_high))
        for button in ("Undo", "New seed"):
            with visitor.edit():
                visitor.button(button).click()
    return seconds


def main() -> None:
    scene = priorpad.load("dose").to_dict()
    # The first run compiles, and is left out.
    summaries = [priorpad.run(scene | {"seed": seed}).summary for seed in range(REPEATS + 1)][1:]
    with serving(SERVE, "dose") as server, chromium() as browser:
        strokes = range_strokes(Visitor(browser, server.url))
    with serving(SERVE, "emax") as server, chromium() as browser:
        formula_strokes = range_strokes(Visitor(browser, server.url))
    formula = priorpad.load("emax").to_dict()
    formulas = [priorpad.run(formula | {"seed": seed}).summary for seed in range(REPEATS + 1)][1:]
    named = [each["named_priors"]["beliefs"] for each in formulas]
    rows = [
        Row("Calibration (s)", [each["timing"]["calibration"] for each in summaries]),
        Row("Calibration and converged fresh draws (s)", [each["timing"]["total"] for each in summaries], 30),
        Row(
            "Miss of the stated 90%",
            [abs(each["beliefs"][3]["holds"]["prior"] - 0.9) for each in summaries],
            0.05,
        ),
        Row("Pen-up of a range to painted samples that obey (s)", strokes, 1),
        Row("Emax: the same stroke (s)", formula_strokes, float(np.median(strokes))),
        Row(
            "Emax: calibration and converged fresh draws (s)", [each["timing"]["total"] for each in formulas]
        ),
        Row(
            "Emax: the named priors' largest miss of the odds",
            [max(abs(belief["achieved"] - belief["stated"]) for belief in each) for each in named],
            0.03,
        ),
    ]
    sys.exit(not report(rows))


if __name__ == "__main__":
    main()
