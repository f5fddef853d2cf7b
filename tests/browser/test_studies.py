"""Subjects and limits on the page."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driver import PLOT
from tests.studies import DATA, decay

pytestmark = pytest.mark.long


def test_subjects_are_found_shown_one_by_one_and_declined(visitor):
    page = visitor.page
    with visitor.edit():
        visitor.drop((DATA / "sleep.csv").read_bytes(), "sleep.csv")
    visitor.wait_until_settled()
    expect(page.locator(".st-key-table-strip")).to_contain_text("reaction against days · 18 subjects")
    expect(page.locator(PLOT)).to_be_in_viewport(ratio=0.99)
    pooled = visitor.curves("posterior")[1].mean(axis=1).std()
    page.mouse.click(*visitor.pixels([(9, 466.35)])[0])
    visitor.switch("new subject")
    expect(page.locator(f"{PLOT} .legend")).to_contain_text("subject 308")
    expect(page.locator(f"{PLOT} .legend")).to_contain_text("90% of new subjects")
    assert np.nanmax(visitor.trace("one subject", "y")) > 420 and not visitor.claims

    with visitor.edit():
        visitor.button("Treat them as independent").click()
    visitor.wait_until_settled()
    assert visitor.saved_scene()["subjects"] == []
    assert visitor.curves("posterior")[1].mean(axis=1).std() < 0.7 * pooled


def test_a_word_for_a_limit_gets_a_field(visitor):
    page = visitor.page
    x, y, _ = decay()
    table = pd.DataFrame({"time": x, "conc": np.where(y < 1, "BLQ", y.astype(str))})
    visitor.drop(table.to_csv(index=False).encode(), "pk.csv")
    line = page.locator(".st-key-table-strip")
    expect(line).to_contain_text("Give the limit")
    visitor.button("Columns").click()
    page.get_by_label("Limit", exact=True).fill("1")
    page.keyboard.press("Enter")
    visitor.wait_for_page()
    with visitor.edit():
        visitor.button("Use these 48 rows").click()
    expect(line).to_contain_text(f"{np.sum(y < 1)} censored")
    assert np.all(visitor.trace("bounds", "y") < 1)
