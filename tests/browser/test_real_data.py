"""Counts, a wrong noise model and a dose of 0, on the real page."""

import pytest
from playwright.sync_api import expect

from priorpad.assets import ROOT
from priorpad.core.loading.files import pack
from tests.scenes import line, rows


@pytest.mark.long
def test_a_table_of_proportions_is_proposed_as_one_and_drawn_as_shares(visitor):
    page = visitor.page
    visitor.drawer("Data")
    visitor.upload("Upload a table", "t.csv", (ROOT / "data" / "menarche.csv").read_text())
    with visitor.edit():
        visitor.button("Use these 25 rows").click()
    expect(page.locator(".pp-pad .ytitle")).to_have_text("chance of reached")
    expect(page.locator(".pp-pad .legend")).to_contain_text("data, sized by girls")
    visitor.tool("point")
    with visitor.edit():
        visitor.drag((10, 0.75))
    added = visitor.saved_scene()["data"]["rows"][-1]
    assert added["reached"] / added["girls"] == pytest.approx(0.75, abs=0.02)


@pytest.mark.long
def test_the_status_names_a_wrong_noise_model_and_one_click_mends_it(visit, server):
    visitor = visit(f"{server.url}/?lesson=wrong-noise&step=2")
    page = visitor.page
    expect(page.locator(".pp-status.pp-doubt")).to_contain_text("settled, but the scatter grows with income")
    expect(page.locator(".pp-caution", has_text="grows with income")).to_be_visible()
    expect(page.locator(".pp-remedy").first).to_be_in_viewport(ratio=1)
    visitor.tab("Check of the fit", "check")
    expect(page.locator('[data-surface="tab"] .legend')).to_contain_text("observed")
    with visitor.edit():
        page.locator(".pp-remedy").first.click()
    visitor.wait_until_idle()
    expect(page.locator(".pp-status.pp-good")).to_be_visible()
    expect(page.locator(".pp-remedy")).to_have_count(0)
    assert visitor.saved_scene()["output"]["noise_varies"] is True
    visitor.button("A figure of this tab").click()
    expect(page.locator(".st-key-caption")).to_contain_text("Leave-one-out residuals")


@pytest.mark.long
def test_one_line_says_which_noise_the_rows_chose_and_it_can_be_declined(visit, server):
    scene = {"inputs": ["income"], "output": {"name": "saved"}, "data": {"builtin": "savings"}}
    visitor = visit(f"{server.url}?scene={pack(scene)}")
    page = visitor.page
    note = page.locator(".pp-note", has_text="Fitted with noise that varies")
    expect(note).to_be_in_viewport(ratio=1)
    assert "noise_varies" not in visitor.saved_scene()["output"]
    with visitor.edit():
        note.locator(".pp-remedy").click()
    visitor.wait_until_idle()
    expect(note).to_have_count(0)
    assert visitor.saved_scene()["output"]["noise_varies"] is False
    visitor.drawer("Data")
    with visitor.edit():
        page.get_by_text("the rows decide").first.click()
    expect(note).to_be_visible()


@pytest.mark.long
def test_a_stroke_can_start_at_zero_on_a_log_axis(visit, server):
    scene = line(inputs=[{"name": "x", "scale": "log"}], data=rows((0, 1), (5, 3), (50, 6), (400, 8)))
    visitor = visit(f"{server.url}?scene={pack(scene)}")
    page = visitor.page
    ticks = {tick.text_content(): tick.bounding_box() for tick in page.locator(".pp-pad .xtick text").all()}
    with visitor.edit():
        for name, press in (("0", page.mouse.down), ("50", page.mouse.up)):
            page.mouse.move(ticks[name]["x"] + ticks[name]["width"] / 2, ticks[name]["y"] - 100, steps=4)
            press()
    start, end = visitor.saved_scene()["beliefs"][0]["region"]["box"]["x"]
    assert start == pytest.approx(0, abs=0.05) and end == pytest.approx(50, rel=0.03)
