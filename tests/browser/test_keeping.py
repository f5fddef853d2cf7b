"""A dropped table stays out of the address, and no key, drag or reload loses work."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from priorpad.core.loading.files import pack, unpack
from tests.scenes import flat, line

CSV = "patient,dose,effect\n" + "".join(f"Secret {n},{n},{n}.625\n" for n in range(8))


def held_by(address):
    return unpack(dict(parse_qsl(urlsplit(address).query))["scene"]).decode()


@pytest.mark.long
def test_a_dropped_table_is_in_the_tab_the_shared_link_and_the_figure_but_not_in_the_address(visitor):
    page = visitor.page
    with visitor.edit():
        visitor.drop(CSV.encode(), "trial.csv")
    with visitor.edit():
        visitor.drag((1, 5), (6, 5))
    visitor.wait_until_kept()
    before = visitor.saved_scene()
    assert "3.625" not in held_by(page.url) and len(json.loads(held_by(page.url))["beliefs"]) == 1
    page.reload()
    expect(page.locator(".pp-claim")).to_have_count(1)
    assert visitor.saved_scene() == before and "Secret" in before["data"]["csv"]

    visitor.button("Share").click()
    expect(page.get_by_text("8 rows of the columns in use: dose and effect")).to_be_visible()
    shared = held_by(page.locator(".st-key-link code").inner_text())
    assert "3.625" in shared and "Secret" not in shared
    page.keyboard.press("Escape")

    visitor.button("Export").click()
    visitor.button("A figure of this view").click()
    title = page.get_by_role("textbox", name="Title", exact=True)
    title.fill("My trial")
    title.press("Enter")
    expect(visitor.button("Undo")).to_be_enabled()
    visitor.go_to("Sketch")
    visitor.button("Export").click()
    visitor.button("Pin this view").click()
    visitor.button("1 pinned view").click()
    expect(title).to_have_value("My trial")
    visitor.button("Remove").click()
    expect(title).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(page.get_by_text("the rows that it shows")).to_be_visible()
    visitor.wait_for_page()
    page.reload()
    expect(title).to_have_value("My trial")
    assert page.locator(".pp-refusal").count() == 0 and urlsplit(page.url).query == ""


@pytest.mark.long
def test_keys_and_handles_change_only_what_they_are_aimed_at(visit, server):
    scene = line({"type": "range", "low": 0, "high": 8}, flat(span=[8, 10]))
    visitor = visit(f"{server.url}?scene={pack(scene)}")
    page = visitor.page
    visitor.tool("select")
    page.mouse.click(*visitor.pixels([(3, 4)])[0])
    expect(page.locator(".pp-claim.pp-selected")).to_contain_text("1.")
    with visitor.edit():
        visitor.drag((9.98, 8), (9.98, 6))
    bounded = visitor.saved_scene()["beliefs"][0]
    assert (bounded["low"], bounded["high"]) == (0, pytest.approx(6, abs=0.1))

    page.get_by_role("button", name="Edit").nth(1).click()
    region = page.get_by_role("textbox", name="Region")
    region.fill("x > 7")
    with visitor.edit():
        region.press("Enter")
    visitor.wait_for_page()
    page.keyboard.press("Backspace")
    page.keyboard.press("Escape")
    assert len(visitor.saved_scene()["beliefs"]) == 2

    page.mouse.click(*visitor.pixels([(3, 4)])[0])
    page.evaluate(
        "window.left = []; addEventListener('keydown', (e) => e.defaultPrevented || left.push(e.key))"
    )
    for keys in ("Control+s", "Control+Enter", "Alt+ArrowUp"):
        page.keyboard.press(keys)
    assert {"s", "Enter", "ArrowUp"} <= set(page.evaluate("left"))
    with visitor.edit():
        page.keyboard.press("Backspace")
    assert [belief["type"] for belief in visitor.saved_scene()["beliefs"]] == ["invariant"]
