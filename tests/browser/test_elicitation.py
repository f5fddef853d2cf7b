import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.scenes import line


@pytest.mark.long
def test_values_are_drawn_on_log_axes_read_back_and_taken_away(visitor):
    page = visitor.page
    axes = {
        "inputs": [{"name": "x", "range": [1, 100], "scale": "log"}],
        "output": {"name": "y", "range": [1, 1000], "scale": "log"},
    }
    visitor.button("Open").click()
    with visitor.edit():
        visitor.upload(
            "A saved scene",
            "a.json",
            json.dumps(line(**axes, questions=["y at 10 between 10 and 30"])),
        )
    page.keyboard.press("Escape")
    # The driver takes places as the axes hold them: here, as powers of ten.
    visitor.tool("range")
    with visitor.edit():
        visitor.drag((0, 0), (2, 2))
    visitor.tool("interval")
    with visitor.edit():
        visitor.drag((0.5, 1), (0.5, np.log10(30)))
    visitor.tool("select")
    with visitor.edit():
        visitor.drag((0.5, 1.2), (1, 1.2))
    visitor.wait_until_settled()
    ceiling, stated = visitor.saved_scene()["beliefs"]
    assert "low" not in ceiling and ceiling["high"] == pytest.approx(100, rel=0.03)
    assert [stated["at"]["x"], stated["low"], stated["high"]] == pytest.approx([10, 10, 30], rel=0.03)
    assert np.mean(visitor.curves("prior")[1].max(axis=1) < 110) > 0.95
    expect(page.locator('[data-slot="holds-1"]')).to_contain_text("of the prior")
    visitor.button("Export").click()
    with page.expect_download() as download:
        visitor.button("A record").click()
    page.keyboard.press("Escape")
    visitor.drawer("Feedback")
    expect(page.locator('[data-slot="answers"]')).to_contain_text("% in the prior")
    expect(page.locator('[data-surface="simulated"] .point')).to_have_count(120)
    record = visitor.context.new_page()
    record.set_content(Path(download.value.path()).read_text(encoding="utf-8"))
    expect(record.locator(".figure .infolayer")).to_contain_text("not above")


@pytest.mark.long
def test_strokes_belong_to_the_expert_who_is_speaking(visitor):
    visitor.example("Blank pad, one input")
    visitor.drawer("Experts")
    axes = visitor.saved_scene()
    left, right = axes["inputs"][0]["range"]
    bottom, _ = axes["output"]["range"]
    for tool in ("rises", "falls"):
        with visitor.edit():
            visitor.button("Add an expert").click()
        visitor.tool(tool)
        with visitor.edit():
            visitor.drag((left, bottom), (right, bottom))
    visitor.wait_until_settled()
    assert [claim[:11] for claim in visitor.claims] == ["1. Expert A", "2. Expert B"]
    curves = visitor.curves("prior")[1]
    assert np.mean(curves[:, -1] > curves[:, 0]) == 0.5
    expect(visitor.page.locator(".pp-pad .legend")).to_contain_text("Expert B")


@pytest.mark.long
def test_a_question_is_asked_varied_and_planned_for(visitor):
    page = visitor.page
    visitor.example("Priors for an Emax model")
    visitor.wait_until_settled()
    with visitor.edit():
        page.get_by_label("Ask a question", exact=True).fill("ed50?")
        page.keyboard.press("Enter")
    expect(page.locator('[data-slot="answers"] .pp-asking')).to_have_count(3)
    visitor.drawer("Sensitivity")
    expect(page.locator('[data-slot="sensitivity"]')).to_contain_text("The answer hangs on")
    visitor.drawer("Plan a study")
    expect(page.get_by_text("How far do single rows scatter")).to_be_visible()
    page.get_by_label("Noise of a row", exact=True).fill("20")
    page.keyboard.press("Enter")
    page.wait_for_selector('[data-surface="assurance"][data-samples="done"]')
    page.locator('[data-surface="places"]').scroll_into_view_if_needed()
    visitor.turn("places", 0.37, 0.25)
    expect(page.get_by_role("textbox", name="Places")).not_to_have_value("0 100 200 300 400")
    first, moved, *rest = [place["dose"] for place in visitor.saved_scene()["plan"]["at"]]
    assert [first, *rest] == [0, 200, 300, 400] and 0 < moved < 70
    visitor.button("Suggest places").click()
    expect(page.get_by_text("evenly spaced places do")).to_be_visible()
    visitor.wait_for_page()
    doses = [place["dose"] for place in visitor.saved_scene()["plan"]["at"]]
    assert doses[0] == 0 and 180 <= doses[1] <= 260 and doses[2:] in ([], [400])
    expect(page.get_by_role("textbox", name="Places")).to_have_value(" ".join(f"{dose:g}" for dose in doses))
    visitor.button("A figure of this plan").click()
    expect(page.get_by_text("Assurance of a new study").first).to_be_visible()
