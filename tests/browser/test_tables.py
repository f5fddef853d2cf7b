"""The tabs under the pad, and links to the page that tables once had."""

import io
import json
import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import priorpad
from priorpad.core.loading.files import pack
from tests.browser.driver import PATIENCE_MS, PLOT, TAB
from tests.scenes import plane, rises


@pytest.mark.long
def test_a_dropped_table_of_one_input_reaches_every_tab(visitor):
    page = visitor.page
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"dose": rng.uniform(0, 9, 60).round(2)})
    frame["y"] = (frame.dose + rng.normal(0, 0.5, 60)).round(2).mask(frame.index < 2)
    frame["case"] = [f"case {n % 20}" for n in range(60)]
    with visitor.edit():
        visitor.drop(frame.to_csv(index=False).encode(), "trial.csv")
    with visitor.edit():
        visitor.drag((1, 5), (8, 5))
    expect(page.locator(PLOT)).to_be_in_viewport(ratio=0.99)
    expect(page.locator(TAB)).to_have_count(0)

    visitor.tab("Scores", "fit")
    expect(page.locator(TAB)).to_be_in_viewport(ratio=0.99)
    expect(page.locator("[data-slot=reading]")).to_contain_text("linear baseline")
    expect(page.locator('[data-slot="holds-0"]')).to_contain_text("the data already agree")
    for label, words in [
        ("Effects", "dose"),
        ("Beliefs", "Belief 1"),
        ("Importance", "How much each input matters"),
        ("Sweep", "fits appear here"),
        ("Groups", "Choose a group column"),
        ("Predictions", "rows with no output"),
    ]:
        visitor.tab(label, label.lower())
        expect(page.locator(TAB)).to_contain_text(words)
    predicted = pd.read_csv(io.BytesIO(visitor.download("Download all predictions")))
    assert predicted["predicted y"][:2].tolist() == pytest.approx(frame.dose[:2].tolist(), abs=0.6)
    expect(page.locator(f"{TAB} .pp-graph")).to_have_css("opacity", "1")
    veiled = """(tab) => {
        tab.plot.configure({awaited: {tab: "predictions", revision: Number(tab.dataset.revision) + 1}});
        return getComputedStyle(tab.plot.graph).opacity;
    }"""
    assert page.locator(TAB).evaluate(veiled) == "0"  # an older scene's rows may have been hidden since
    visitor.button("A figure of this tab").click()
    expect(page.locator(".st-key-caption")).to_contain_text("Predictions for single rows")


@pytest.mark.long
def test_a_messy_upload_is_fitted_and_its_saved_scene_gives_the_same_numbers(visit, server):
    rng = np.random.default_rng(0)
    visitor = visit(f"{server.url}/tables")
    page = visitor.page
    frame = pd.DataFrame(
        {"Dose": rng.uniform(0, 9, 300).round(2), "<b>site</b>": rng.choice(["Süd", "Nord"], 300)}
    )
    frame["day"] = [f"0{1 + i % 9}/0{1 + i % 7}/2020" for i in range(300)]
    frame["y"] = (frame.Dose + rng.normal(0, 0.3, 300)).round(2).mask(frame.index < 3)
    visitor.drawer("Data")
    visitor.upload("Upload a table", "t.csv", "Trial 4\n\n" + frame.to_csv(sep=";", decimal=",", index=False))
    doubt = page.locator(".pp-warning", has_text="day or the month first")
    expect(doubt).to_be_visible()
    page.get_by_text("Predict from all columns").click()
    visitor.button("Use these 300 rows").click()
    expect(page.locator(".pp-refusal")).to_contain_text("column 'day'")
    visitor.choose("Dates", "day first")
    expect(doubt).to_have_count(0)
    with visitor.edit():
        visitor.button("Use these 300 rows").click()
    visitor.drawer("Add a belief by typing")
    with visitor.edit():
        visitor.button("Add belief").click()
    page.wait_for_selector(f'{TAB}[data-revision="{visitor.revision}"][data-samples="done"]')
    expect(page.locator('[data-slot="findings"]')).to_contain_text("3 data rows")

    shown = visitor.trace("network", "y", TAB)
    summary = priorpad.run(visitor.saved_scene()).summary
    assert shown == pytest.approx(summary["metrics"]["network"]["held_out"]["rmse"]) and shown < 0.5
    visitor.tab("Effects", "effects")
    expect(page.locator(f"{TAB} .infolayer")).to_contain_text("<b>site</b>")


@pytest.mark.long
def test_a_released_link_opens_on_its_tab_whose_sweep_stops_when_it_is_closed(visit, held_server):
    scene = priorpad.load("concrete").to_dict() | {"view": {"plot": "sweep"}}
    scene |= {"smooth": None, "network": {"wiggle": 2}, "inference": {"method": "map"}}
    scene["output"] |= {"noise_varies": False, "heavy_tails": False}
    scene["evaluation"] |= {"sweep": {}}
    visitor = visit(f"{held_server.url}/tables?scene={pack(scene)}#top")
    page = visitor.page
    expect(page.locator(TAB)).to_be_in_viewport(ratio=0.99)
    sweeping = re.compile("sweeping, [1-9] of 18")
    expect(page.locator(".pp-status")).to_contain_text(sweeping, timeout=PATIENCE_MS)
    assert "/tables" not in page.url and visitor.trace("median", "y", TAB)[0] < 6
    visitor.button("Pause").click()
    expect(page.locator(".pp-status")).to_contain_text("paused")
    assert held_server.comes_to_rest()
    visitor.button("Resume").click()
    page.get_by_role("radio", name="Sweep").click()
    visitor.wait_until_idle()
    assert held_server.comes_to_rest()


@pytest.mark.long
def test_the_pad_shows_a_push_and_fits_by_map(visitor):
    data = {"rows": [{"x": x, "y": 0, "z": x} for x in (-0.5, 0, 0.5)]}
    scene = plane(rises("x + y", form="push", epsilon=0.3), data=data, inference={"method": "map"})
    visitor.button("Open").click()
    with visitor.edit():
        visitor.upload("A saved scene", "a.json", json.dumps(scene))
    visitor.page.keyboard.press("Escape")
    visitor.tool("push")
    visitor.drag((-0.5, -0.5))
    visitor.page.wait_for_function("document.querySelector('.pp-graph')._fullData.at(-1).x[0] < -0.4")
    assert np.diff(visitor.trace("push", "x")) == pytest.approx(0.3 / np.sqrt(2), abs=0.01)
    expect(visitor.page.locator(".pp-pad .infolayer")).to_contain_text("effect +")
    expect(visitor.page.locator(".pp-status")).to_contain_text("MAP")
