"""Files, separate visitors, and the ways of starting and stopping."""

import json
import sys
import time
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from priorpad import load
from priorpad.core.loading.files import pack
from tests.browser.driver import MARKUP, serving
from tests.scenes import line, rises

ROOT = Path(__file__).parents[2]


def test_a_scene_opens_whole_with_its_words_as_text_and_a_bad_one_changes_nothing(visitor):
    scene = line(rises(f"`{MARKUP}`", note=MARKUP), inputs=[{"name": MARKUP, "range": [0, 1]}], title=MARKUP)
    visitor.button("Open").click()
    with visitor.edit():
        visitor.upload("A saved scene", "a.json", json.dumps(scene))
    saved = visitor.saved_scene()
    for selector in (".pp-claim", ".pp-subtitle", ".xtitle"):
        expect(visitor.page.locator(selector)).to_contain_text(MARKUP)
    assert visitor.page.locator("img[src=x]").count() == 0
    visitor.example("Stopping distance")
    visitor.button("Open").click()
    with visitor.edit():
        visitor.upload("A saved scene", "b.json", json.dumps(saved))
    visitor.upload("A saved scene", "c.json", json.dumps(line(data={"file": "table.csv"})))
    expect(visitor.page.locator(".pp-refusal")).to_contain_text("cannot name a file")
    assert visitor.saved_scene() == saved


@pytest.mark.long
def test_a_table_is_uploaded_with_a_choice_of_columns(visitor):
    visitor.drawer("Data")
    visitor.upload("Upload a table", "bad.csv", "a,b\n1,2,3")
    expect(visitor.page.locator(".pp-refusal")).to_contain_text("line 2 has 3 cells")
    visitor.upload("Upload a table", "t.csv", "dose;effect;site\n1;2,5;a\n2;3,5;b\n3;NA;c\n4;7;d\n")
    visitor.choose("Output", "effect")
    with visitor.edit():
        visitor.button("Use these 4 rows").click()
    expect(visitor.page.locator(".ytitle")).to_have_text("effect")
    expect(visitor.page.locator('[data-slot="findings"]')).to_contain_text("1 data row with a missing")
    table = load(visitor.saved_scene()).data.table
    assert (table.cells("effect"), table.cells("site")) == ([2.5, 3.5, None, 7], [*"abcd"])


@pytest.mark.long
def test_visitors_do_not_see_each_other(visit):
    first = visit()
    second = visit()
    with first.edit():
        first.drag((25, 50), (35, 50))
    with second.edit():
        second.button("New seed").click()
    scenes = [visitor.saved_scene() for visitor in (first, second, visit())]
    assert [(len(scene["beliefs"]), scene["seed"]) for scene in scenes] == [(2, 0), (1, 1), (1, 0)]


@pytest.mark.long
def test_pausing_or_closing_the_tab_stops_a_long_run(visit, server):
    endless = line(rises(), inference={"draws": 100_000, "chains": 4})
    visitor = visit(f"{server.url}?scene={pack(endless)}")
    visitor.button("Pause").click()
    expect(visitor.page.locator(".pp-status")).to_contain_text("paused")
    assert server.comes_to_rest()
    visitor.button("Resume").click()
    expect(visitor.page.locator(".pp-status")).not_to_contain_text("paused")
    time.sleep(1)
    assert psutil.Process(server.process.pid).cpu_percent(interval=1) > 10
    visitor.close()
    assert server.comes_to_rest()


@pytest.mark.long
def test_plain_streamlit_run_works_under_a_base_path_with_our_settings(visit):
    command = [sys.executable, "-m", "streamlit", "run", "dashboard/app.py", "--server.headless", "true"]
    with serving(
        [*command, "--server.baseUrlPath", "class", "--server.port"], base="/class", cwd=ROOT
    ) as server:
        visitor = visit(server.url)
        with visitor.edit():
            visitor.drag((25, 50), (35, 50))
        expect(visitor.page.locator(".stApp")).to_have_css("color", "rgb(28, 35, 48)")
        visitor.close()
        assert "usage statistics" not in server.log


@pytest.mark.long
def test_a_slider_that_loads_late_does_not_change_its_belief(visit, server):
    visitor = visit(f"{server.url}/lessons", ready=".st-key-gallery img")
    held = []
    visitor.page.route("**/Slider*.js", lambda route: held.append(route))
    visitor.go_to("Sketch")
    for option in ("prior", "both"):
        visitor.switch(option)
        visitor.wait_for_page()
    assert held
    for route in held:
        route.continue_()
    visitor.page.get_by_role("slider").wait_for(state="attached")
    visitor.button("New seed").click()
    visitor.page.wait_for_selector('.pp-keeper:not([data-kept="0"])', state="attached")
    assert visitor.saved_scene()["beliefs"][0]["strength"] == 1_000
