import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import priorpad
from tests.scenes import plane, rises


def show(visitor, tab):
    visitor.page.get_by_role("radio", name=tab).click()
    visitor.page.wait_for_selector(f'[data-tab="{tab}"]')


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
    visitor.button("Choose a table").click()
    page.get_by_role("radio", name="Upload").click()
    visitor.upload("Upload a table", "t.csv", "Trial 4\n\n" + frame.to_csv(sep=";", decimal=",", index=False))
    expect(page.locator(".pp-warning")).to_contain_text("day or the month first")
    visitor.button("Fit these columns").click()
    expect(page.locator(".pp-refusal")).to_contain_text("column 'day'")
    visitor.choose("Dates", "day first")
    expect(page.locator(".pp-warning")).to_have_count(0)
    visitor.button("Fit these columns").click()
    visitor.wait_for_samples(1)
    visitor.drawer("Add a belief by typing")
    with visitor.edit():
        visitor.button("Add belief").click()
    visitor.wait_until_settled()
    expect(page.locator('[data-slot="holds-0"]')).to_have_text("the data already agree")
    expect(page.locator('[data-slot="warnings"]')).to_contain_text("3 data row(s)")
    shown = visitor.trace("network", "y")
    summary = priorpad.run(visitor.saved_scene()).summary
    assert shown == pytest.approx(summary["metrics"]["network"]["held_out"]["rmse"]) and shown < 0.5
    for tab in ("Beliefs", "Importance", "Convergence", "Effects"):
        show(visitor, tab)
    expect(page.locator(".pp-graph .infolayer")).to_contain_text("<b>site</b>")
    with page.expect_download() as download:
        visitor.button("Predictions").click()
    assert len(pd.read_csv(io.BytesIO(Path(download.value.path()).read_bytes()))) == 300


@pytest.mark.long
def test_a_sweep_can_be_cancelled_and_started_again(visit, held_server):
    visitor = visit(f"{held_server.url}/tables")
    page = visitor.page
    show(visitor, "Sweep")
    with visitor.edit():
        page.get_by_text("Run the sweep").click()
    sweeping = re.compile("sweeping · [1-9] of 18")
    expect(page.locator(".pp-status")).to_contain_text(sweeping, timeout=120_000)
    visitor.button("Cancel").click()
    expect(page.locator(".pp-status")).to_have_text("cancelled")
    assert visitor.trace("median", "y")[0] < 6
    assert held_server.comes_to_rest()  # or the click would rejoin the run that is still stopping
    visitor.button("Fit again").click()
    expect(page.locator(".pp-status")).to_contain_text(sweeping, timeout=120_000)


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
