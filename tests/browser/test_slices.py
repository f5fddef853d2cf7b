"""Any table on the pad, with real pointer events."""

import numpy as np
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.long


def made_up_trial():
    rng = np.random.default_rng(0)
    rows = zip(rng.uniform(0, 10, 40), rng.normal(40, 4, 40), ["**a**", "b"] * 20, strict=True)
    lines = [f"{x:.1f},{age:.0f},{arm},{x + 4 * (arm == 'b') + rng.normal():.1f}" for x, age, arm in rows]
    return "\n".join(["dose,age,arm,response", *lines])


def test_a_dropped_table_is_drawn_on_narrowed_sliced_and_scored(visitor):
    page = visitor.page
    with visitor.edit():
        visitor.drop(made_up_trial().encode(), "trial.csv")
    expect(page.locator(".st-key-slice-strip")).to_contain_text("Along dose · a curve for each arm")
    visitor.button("Columns").click()
    visitor.choose("Inputs", "age")
    page.keyboard.press("Escape")
    with visitor.edit():
        visitor.button("Use these 40 rows").click()
    expect(page.locator(".pp-pad .legend")).to_contain_text("fainter when further from this slice")
    visitor.tool("rises")
    with visitor.edit():
        visitor.drag((1, 5), (9, 5))
    assert "rises for dose 1 to 9, whatever the arm and age" in visitor.claims[0]
    with visitor.edit():
        page.locator("[class*=st-key-only]").get_by_text("only **a**").click()
    expect(page.locator(".pp-claim")).to_contain_text("only for arm **a**")

    revision = visitor.revision
    visitor.button("Slice").click()
    visitor.choose("Across", "age")
    expect(page.locator(".pp-pad .xtitle")).to_have_text("age")
    page.keyboard.press("Escape")
    visitor.button("Show its slice").click()
    expect(page.locator(".pp-pad .xtitle")).to_have_text("dose")
    assert visitor.revision == revision
    drawn = visitor.saved_scene()
    assert drawn["beliefs"][0]["only"] == {"arm": "**a**"} and drawn["view"]["along"] == ["dose"]

    visitor.tab("Scores", "fit")
    expect(page.locator("[data-slot=reading]")).to_contain_text("linear baseline")
    assert visitor.revision == revision
    expect(page.locator(".st-key-slice-strip")).to_contain_text("held at age")
    many = "x,town,y\n" + "\n".join(f"{n},t{n % 300},{n % 7}.5" for n in range(900))
    visitor.drawer("Data")
    visitor.upload("Upload a table", "towns.csv", many)
    visitor.choose("Inputs", "town")
    page.keyboard.press("Escape")
    visitor.button("Use these 900 rows").click()
    expect(page.get_by_role("alert")).to_contain_text("300 different values")
