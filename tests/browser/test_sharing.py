"""Links and figures."""

import io
import json
from urllib.parse import urlsplit

import numpy as np
import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driver import Visitor, serving
from tests.scenes import line, rises, rows


@pytest.mark.long
def test_work_outlasts_a_reload_and_a_restart_and_its_link_opens_elsewhere(browser):
    with serving() as first:
        visitor = Visitor(browser, first.url)
        page = visitor.page
        with visitor.edit():
            visitor.drag((25, 50), (35, 50))
        visitor.go_to("Simulators")
        page.wait_for_selector('[data-surface="regions"][data-revision="0"]')
        with visitor.edit():
            visitor.button("New seed").click()
        visitor.wait_until_kept()
        page.reload()
        assert visitor.saved_scene()["seed"] == 1
        visitor.go_to("Sketch")
        expect(page.locator(".pp-claim")).to_have_count(2)
        page.wait_for_selector('[data-surface="pad"][data-revision]')
        with visitor.edit():
            visitor.button("New seed").click()
        visitor.switch("prior")
        scene = visitor.saved_scene()
        visitor.button("Share").click()
        link = page.locator(".st-key-link code").inner_text()
        code = zxingcpp.read_barcode(Image.open(io.BytesIO(page.locator(".pp-qr").screenshot())))
        assert code.text == link == page.url and len(link) < 2_000
        page.keyboard.press("Escape")
        # Streamlit repeats an interrupted run by itself, so the hard case is a page at rest.
        with visitor.edit():
            visitor.button("New seed").click()
        visitor.wait_until_kept()
        later = visitor.saved_scene()
        visitor.wait_for_page()
    expect(page.locator(".pp-status")).to_contain_text("no connection")
    page.wait_for_selector('[data-testid="stDialog"]', state="attached")
    expect(page.get_by_test_id("stDialog")).to_be_hidden()
    with serving(port=urlsplit(link).port) as second:
        other = Visitor(browser, link)
        assert other.saved_scene() == scene
        expect(page.locator(".pp-status.pp-good")).to_contain_text("draws")
        assert visitor.saved_scene() == later != scene
        visitor.go_to("Simulators")
        page.wait_for_selector('[data-surface="regions"]')
        assert visitor.saved_scene()["seed"] == 1
        other.page.goto(link[:-40])
        expect(other.page.locator(".pp-refusal")).to_contain_text("cut short")
        assert visitor.errors == other.errors == [] and "Traceback" not in second.log
        other.close()
        visitor.close()


@pytest.mark.long
def test_a_scene_too_large_for_a_link_offers_its_file_and_still_outlasts_a_reload(visitor):
    data = rows(*np.random.default_rng(0).uniform(0, 10, (900, 2)).tolist())
    with visitor.edit():
        visitor.drop(json.dumps(line(title="Large", data=data)).encode())
    visitor.wait_until_kept()
    visitor.page.reload()
    expect(visitor.page.locator(".pp-subtitle")).to_have_text("Large")
    visitor.button("Share").click()
    assert json.loads(visitor.download("Download the scene"))["data"] == data


@pytest.mark.long
def test_pinned_views_download_in_each_format_and_each_file_reopens(visit, browser, tmp_path):
    visitor = visit()
    page = visitor.page
    hasty = {"leapfrog_steps": 2, "max_iterations": 10, "draws": 80}
    for scene in (line(title="Free"), line(rises(), title="Rising", inference=hasty)):
        with visitor.edit():
            visitor.drop(json.dumps(scene).encode())
        visitor.button("Export").click()
        visitor.button("Pin this view").click()
        if not scene["beliefs"]:
            expect(visitor.button("1 pinned view")).to_be_visible()
            page.keyboard.press("Escape")
    visitor.button("2 pinned views").click()
    expect(page.locator(".pp-warning")).to_contain_text("Panel b has not converged")
    expect(visitor.button("PDF")).to_be_disabled()
    page.get_by_text("Export it all the same").click()
    expect(page.locator(".st-key-caption")).to_contain_text("NOT CONVERGED")
    files = {kind: visitor.download(kind) for kind in ("SVG", "PDF", "PNG", "HTML")}
    assert visitor.download("CSV").startswith(b"panel,")

    reader = visit()
    for content in files.values():
        with reader.edit():
            reader.drop(content)
        expect(reader.page.locator(".pp-subtitle")).to_have_text("Free")
        with reader.edit():
            reader.button("Undo").click()
    reader.drop(b"%PDF-1.4 of someone else")
    expect(reader.page.locator(".pp-refusal")).to_contain_text("carries no scene")
    reader.button("Export").click()
    expect(reader.button("2 pinned views")).to_be_visible()

    (tmp_path / "figure.html").write_bytes(files["HTML"])
    offline = Visitor(
        browser, (tmp_path / "figure.html").as_uri(), ready=".scatterlayer .trace", offline=True
    )
    assert offline.page.locator(".js-plotly-plot").count() == 2 and len(offline.requests) == 1
    offline.close()
