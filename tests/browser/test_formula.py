"""From the default model to the user's own formula, its priors and its export, by hand."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from priorpad.assets import ROOT
from priorpad.core.loading.files import pack
from tests.scenes import line


@pytest.mark.long
def test_a_formula_is_picked_retyped_drawn_on_and_taken_away(visit, server):
    visitor = visit(f"{server.url}?scene={pack(line())}")
    page = visitor.page
    visitor.drawer("Model")
    page.get_by_text("My own formula", exact=True).click()
    with visitor.edit():
        visitor.button("Pick a curve").click()
        page.get_by_role("menuitem", name="Emax").click()
    field = page.get_by_role("textbox", name="Formula")
    expect(field).to_have_value("base + top * x / (half + x)")
    field.fill("base + top * x / (half + ")
    field.press("Enter")
    expect(page.locator(".pp-refusal")).to_contain_text("closing bracket")
    lowest = visitor.saved_scene()["model"]["parameters"][1]["guessed"][0]
    upper = page.get_by_role("spinbutton", name="Parameter 2 to")
    with visitor.edit():
        upper.fill("20")
        upper.press("Enter")
    assert visitor.saved_scene()["model"]["parameters"][1] == {"name": "top", "range": [lowest, 20]}

    visitor.tool("interval")
    with visitor.edit():
        visitor.drag((2, 3), (2, 5))
    visitor.wait_until_settled()
    x, curves = visitor.curves("prior")
    there = curves[:, np.abs(x - 2).argmin()]
    assert np.mean((there > 2.9) & (there < 5.1)) > 0.7
    expect(page.locator(".pp-question")).to_contain_text("between which two values does y lie")
    expect(page.locator(".pp-pad .infolayer")).to_contain_text("ask next")
    expect(page.locator(".pp-pad .point")).to_have_count(3 * 250 + 2)

    visitor.drawer("Named priors")
    expect(page.locator('[data-slot="named-priors"]')).to_contain_text("Taken as independent")
    visitor.button("Export").click()
    assert b"return base + top * x / (half + x);" in visitor.download("Stan")
    page.keyboard.press("Escape")
    with visitor.edit():
        page.get_by_role("radiogroup", name="The function is").get_by_text("Network", exact=True).click()
    scene = visitor.saved_scene()
    assert "model" not in scene
    assert len(scene["beliefs"]) == 1


@pytest.mark.long
def test_a_dropped_table_settles_on_a_typed_formula_with_untouched_ranges(visitor):
    page = visitor.page
    treated = pd.read_csv(ROOT / "data" / "puromycin.csv").assign(state="treated")
    rows = pd.concat([treated, treated.assign(state="untreated", rate=(0.75 * treated.rate).round())])
    with visitor.edit():
        visitor.drop(rows.to_csv(index=False).encode(), "enzyme.csv")
    visitor.drawer("Model")
    page.get_by_text("My own formula", exact=True).click()
    field = page.get_by_role("textbox", name="Formula")
    with visitor.edit():
        field.fill("f(c) = Vmax * concentration / (Km + concentration)")
        field.press("Enter")
    with visitor.edit():
        visitor.choose("Parameter 1 is", "different for each state")
    visitor.wait_until_settled()
    top, half = visitor.saved_scene()["model"]["parameters"]
    assert top["by"] == "state" and top["range"] == top["guessed"] and half["range"] == half["guessed"]
    expect(page.get_by_role("spinbutton", name="Parameter 1 to")).to_have_value(f"{top['range'][1]:g}")
