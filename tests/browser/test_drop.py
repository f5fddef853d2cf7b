"""A dropped table, and the line above the pad that says how it was read."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from priorpad import load
from tests.browser.driver import PLOT

pytestmark = pytest.mark.long

DOSES = np.array([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000])
POINTS = """({plot}) => {
    const rows = plot.traces.find((trace) => trace.mode === "markers" && trace.x.length === 36);
    return [Array.from(rows.x), Array.from(rows.y)];
}"""


def hill(dose):
    return 100 * dose / (dose + 2)


def test_replicates_are_stacked_on_a_log_axis_and_a_rise_follows_them(visitor):
    page = visitor.page
    rng = np.random.default_rng(0)
    replicates = {f"rep{n}": (hill(DOSES) + rng.normal(0, 4, len(DOSES))).round(1) for n in (1, 2, 3)}
    with visitor.edit():
        visitor.drop(pd.DataFrame({"dose": DOSES} | replicates).to_csv(index=False).encode(), "assay.csv")
    line = page.locator(".st-key-table-strip")
    expect(line).to_contain_text("36 rows: response against dose · log axis · rep1, rep2 and rep3 stacked")
    expect(page.locator(PLOT)).to_be_in_viewport(ratio=0.99)
    box = page.locator(PLOT).bounding_box()
    with visitor.edit():
        page.mouse.move(box["x"] + 0.1 * box["width"], box["y"] + box["height"] / 2)
        page.mouse.down()
        page.mouse.move(box["x"] + 0.97 * box["width"], box["y"] + box["height"] / 2, steps=4)
        page.mouse.up()
    page.wait_for_selector(f'{PLOT}[data-samples="done"]')
    assert "rises" in visitor.claims[0] and "smooth" in visitor.saved_scene()
    grid, curves = visitor.curves("posterior")
    x, y = np.array(page.locator(PLOT).evaluate(POINTS))
    misses = y - np.interp(x, grid, curves.mean(axis=0))
    assert np.sqrt(np.mean(misses**2)) < 4 * (1 + 3 / np.sqrt(2 * 36))  # the noise, within 3 standard errors

    visitor.button("Columns").click()
    visitor.choose("Inputs", "series")
    page.keyboard.press("Escape")
    with visitor.edit():
        visitor.button("Use these 36 rows").click()
    expect(line).to_contain_text("response against dose by series")
    expect(visitor.button("Use these 36 rows")).to_be_hidden()
    expect(page.locator(PLOT)).to_be_in_viewport(ratio=0.99)
    assert load(visitor.saved_scene()).data.table.size == 36


def test_a_refused_workbook_is_read_another_way_without_being_dropped_again(visitor):
    page = visitor.page
    file = io.BytesIO()
    with pd.ExcelWriter(file) as book:
        assay = {"dose": [1, 2, 3, 4], "deaths": [2, 31, 12, 19], "trials": 20}
        pd.DataFrame(assay).to_excel(book, sheet_name="assay", index=False)
        growth = {"day": [f"0{n}/02/2020" for n in range(1, 7)], "weight": [3.1, 3.4, 4.2, 4.4, 5.3, 5.5]}
        pd.DataFrame(growth).to_excel(book, sheet_name="growth", index=False)
    visitor.drop(file.getvalue(), "study.xlsx")
    line = page.locator(".st-key-table-strip")
    expect(line).to_contain_text("line 3, column 'deaths' has more successes than trials: 31 out of 20")
    expect(page.locator(PLOT)).to_be_in_viewport(ratio=0.99)

    visitor.button("Columns").click()
    visitor.choose("Sheet", "growth")
    visitor.button("Use these 6 rows").click()
    expect(page.get_by_role("alert").filter(has_text="day or the month first")).to_be_visible()
    visitor.choose("Dates", "day first")
    with visitor.edit():
        visitor.button("Use these 6 rows").click()
    expect(line).to_contain_text("6 rows: weight against day · sheet growth")
    assert np.ptp(load(visitor.saved_scene()).data.table.numbers("day")) == pytest.approx(5 / 365, rel=0.01)

    visitor.button("Columns").click()
    visitor.choose("Dates", "month first")
    with visitor.edit():
        visitor.button("Use these 6 rows").click()
    assert np.ptp(load(visitor.saved_scene()).data.table.numbers("day")) == pytest.approx(5 / 12, rel=0.01)
