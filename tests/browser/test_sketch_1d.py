import numpy as np
import pytest
from playwright.sync_api import expect


def span(scene, index):
    return scene["beliefs"][index]["region"]["box"][scene["inputs"][0]["name"]]


def test_the_page_opens_on_real_data_and_a_stroke_changes_the_samples(visitor):
    (left, top), (right, bottom) = visitor.pixels([(0, 160), (35, -20)])
    assert right - left >= 700 and bottom - top >= 400 and bottom < 768
    visitor.wait_until_settled()
    x, before = visitor.curves("posterior")
    visitor.tool("falls")
    with visitor.edit():
        visitor.drag((25, 50), (35, 50))
    visitor.wait_until_settled()
    _, after = visitor.curves("posterior")

    def climb(curves):
        return (curves[:, x > 25] - np.minimum.accumulate(curves[:, x > 25], axis=1)).max(axis=1)

    assert np.median(climb(before)) > 10
    assert np.mean(climb(after) < 1.8) >= 0.97
    assert span(visitor.saved_scene(), 1) == pytest.approx([25, 35], abs=0.15)
    visitor.wait_until_idle()
    expect(visitor.page.locator('[data-slot="holds-1"]')).to_contain_text("without beliefs")
    visitor.switch("both")
    visitor.tab("Diagnostics", "convergence")
    expect(visitor.page.locator('[data-surface="tab"] .scatterlayer .trace')).to_have_count(9)
    assert len(visitor.curves("prior")[1]) > 8


@pytest.mark.long
def test_a_curve_is_obeyed_and_shapes_can_be_moved_resized_and_deleted(visitor):
    visitor.example("Blank pad, one input")
    visitor.tool("curve")
    with visitor.edit():
        visitor.drag((0, 1), (3, 8), (6, 1), steps=12)
    _, curves = visitor.curves("prior")
    assert np.all(curves[:, 38] > curves[:, 0]) and np.all(curves[:, 38] > curves[:, 75])
    visitor.tool("flat")
    with visitor.edit():
        visitor.drag((7, 5), (8, 5))
    visitor.tool("select")
    with visitor.edit():
        visitor.drag((7.5, 2), (8, 2))
    with visitor.edit():
        visitor.drag((8.5, 5), (9.5, 5))
    assert span(visitor.saved_scene(), 1) == pytest.approx([7.5, 9.5], abs=0.05)
    visitor.drag((1.5, 4.5))
    with visitor.edit():
        visitor.page.keyboard.press("Delete")
    expect(visitor.page.locator(".pp-claim")).to_contain_text(["1. y is flat"])
    with visitor.edit():
        visitor.page.keyboard.press("Control+z")
    expect(visitor.page.locator(".pp-claim")).to_have_count(2)


@pytest.mark.long
def test_no_stroke_is_lost_and_no_click_counts_twice_while_frames_stream(visitor):
    visitor.example("Falls, flat, rises")
    visitor.drawer("Model")  # whose fields for the network go with the first point
    visitor.tool("point")
    places = [(0.4 + 0.45 * index, 2 + 6 * (index % 2)) for index in range(20)]
    with visitor.edit(20):
        for pixel in visitor.pixels(places):
            visitor.page.mouse.click(*pixel)
    for _ in range(5):
        with visitor.edit():
            visitor.button("New seed").click()
    with visitor.edit():
        visitor.drag(places[0], (0.4, 5))
    visitor.tool("erase")
    with visitor.edit():
        visitor.drag(places[-1])
    saved = visitor.saved_scene()
    assert saved["seed"] == 5 and "smooth" in saved
    drawn = [(row["x"], row["y"]) for row in saved["data"]["rows"]]
    np.testing.assert_allclose(drawn, [(0.4, 5), *places[1:-1]], atol=0.06)


def test_a_stray_click_and_a_contradiction_are_explained(visitor):
    visitor.drag((10, 100))
    expect(visitor.page.locator(".pp-refused")).to_contain_text("A span needs some width")
    assert visitor.revision == 0
    visitor.page.keyboard.press("f")
    with visitor.edit():
        visitor.drag((5, 50), (15, 50))
    expect(visitor.page.locator('[data-slot="findings"]')).to_contain_text("Beliefs 1 and 2 contradict")


def test_the_keyboard_alone_can_draw(visitor):
    visitor.page.locator(".pp-overlay").focus()
    with visitor.edit():
        for key in ["l", *["Shift+ArrowRight"] * 4, "Space", *["Shift+ArrowRight"] * 9, "Space"]:
            visitor.page.keyboard.press(key)
    expect(visitor.page.locator(".pp-claim").nth(1)).to_contain_text("is flat for speed 25")


@pytest.mark.long
def test_a_finger_can_draw_in_the_dark(visit):
    visitor = visit(has_touch=True, color_scheme="dark")
    touch = visitor.context.new_cdp_session(visitor.page)
    pixels = visitor.pixels([(x, 50) for x in (26, 28, 30, 32)])
    with visitor.edit():
        for kind, (x, y) in zip(["touchStart", *["touchMove"] * 3], pixels, strict=True):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert span(visitor.saved_scene(), 1) == pytest.approx([26, 32], abs=0.15)
    expect(visitor.page.locator(".xtitle")).to_have_css("fill", "rgb(230, 234, 242)")
