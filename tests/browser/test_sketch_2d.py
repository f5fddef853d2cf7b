import numpy as np
import pytest
from playwright.sync_api import expect


@pytest.mark.long
def test_strokes_and_regions_shape_the_draws(visitor):
    visitor.example("Blank pad, two inputs")

    def cosine_with_vertical():
        up, across = (slope[10:30, 10:30] for slope in np.gradient(visitor.trace("map", "z")))
        return np.mean(up**2 / (up**2 + across**2))

    assert cosine_with_vertical() > 0.15
    visitor.tool("level")
    with visitor.edit(2):
        visitor.drag((2, 1), (2, 9))
        visitor.drag((8, 9), (8, 1))
    visitor.wait_until_settled()
    assert cosine_with_vertical() < 0.08
    visitor.tool("box")
    with visitor.edit():
        visitor.drag((1, 2), (6, 7))
    visitor.tool("lasso")
    visitor.page.keyboard.down("Shift")
    with visitor.edit():
        visitor.drag((7, 7), (9, 7), (9, 9), (7, 9))
    visitor.page.keyboard.up("Shift")
    visitor.tool("point")
    visitor.page.get_by_label("Value of z for new points").fill("2.5")
    with visitor.edit():
        visitor.drag((5, 5))
    saved = visitor.saved_scene()
    (belief,) = saved["beliefs"]
    (row,) = saved["data"]["rows"]
    assert len(belief["guide"]["strokes"]) == 2
    np.testing.assert_allclose(list(belief["region"][0]["box"].values()), [[1, 6], [2, 7]], atol=0.06)
    assert np.mean(belief["region"][1]["polygon"], axis=0) == pytest.approx([8.3, 8], abs=0.2)
    assert row == pytest.approx({"x": 5, "y": 5, "z": 2.5}, abs=0.06)


@pytest.mark.long
def test_brushed_classes_get_a_decision_boundary_between_them(visitor):
    visitor.example("Blank pad, two classes")
    with visitor.edit(2):
        visitor.page.keyboard.press("1")
        visitor.drag((2, 1), (2, 9), steps=30)
        visitor.page.keyboard.press("2")
        visitor.drag((8, 1), (8, 9), steps=30)
    visitor.wait_until_settled()
    left, middle, right = np.abs(visitor.trace("map", "x") - [[2], [5], [8]]).argmin(axis=1)
    rows = np.flatnonzero(np.abs(visitor.trace("map", "y") - 5) < 2.5)
    log_odds = visitor.trace("map", "z")
    assert log_odds[rows, left].max() < -1 < 1 < log_odds[rows, right].min()
    expect(visitor.page.locator(".legend")).to_contain_text("sampled decision boundaries")
    visitor.switch("uncertainty")
    expect(visitor.page.locator(".infolayer")).to_contain_text("Posterior uncertainty")
    spread = visitor.trace("map", "z")[rows[len(rows) // 2]]
    assert spread[middle] > 2 * spread[left]
