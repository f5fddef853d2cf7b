"""The Data drawer's grid, which is a canvas: its cells are found by their places."""

import pytest
from playwright.sync_api import expect

from priorpad.core.loading.files import pack
from tests.scenes import line

ROW_HEIGHT = 35
ROWS = [{"x": x, "y": x + 1, "site": site} for x, site in [(1, "a"), (2, "b"), (3, "c")]]


def click(visitor, row, column):
    """`row` counts from 0, and `column` is x, y or the marker that selects the row."""
    grid = visitor.page.get_by_test_id("stDataFrame")
    grid.get_by_test_id("data-grid-canvas").wait_for()
    grid.scroll_into_view_if_needed()
    width = grid.bounding_box()["width"]
    across = {"marker": 16, "x": 0.3 * width, "y": 0.8 * width}[column]
    grid.click(position={"x": across, "y": (row + 1.5) * ROW_HEIGHT}, delay=50)


def cell(visitor, row, column):
    """What the canvas tells a screen reader of a cell."""
    return visitor.page.locator(f"#glide-cell-{' xy'.index(column)}-{row}")


def enter(visitor, text, key):
    field = visitor.page.locator("input.gdg-input")
    field.fill(text)
    field.press(key)
    expect(field).to_have_count(0)


@pytest.mark.long
def test_rows_are_changed_added_and_deleted_and_all_else_stays(visit, server):
    visitor = visit(f"{server.url}?scene={pack(line(data={'rows': ROWS}))}")
    keyboard = visitor.page.keyboard
    with visitor.edit():
        visitor.drag((2, 5), (6, 5))  # which selects the belief, so Delete could go to the pad
    visitor.drawer("Data")
    click(visitor, 0, "y")
    expect(cell(visitor, 0, "y")).to_be_focused()
    keyboard.press("Enter")
    enter(visitor, "7.5", "Enter")
    click(visitor, 3, "x")
    enter(visitor, "8", "Tab")
    expect(cell(visitor, 3, "y")).to_be_focused()
    keyboard.press("Enter")
    enter(visitor, "9", "Enter")
    expect(cell(visitor, 3, "y")).to_have_text("9")
    click(visitor, 1, "marker")
    expect(visitor.button("Delete row")).to_be_attached()
    keyboard.press("Delete")
    expect(cell(visitor, 1, "x")).to_have_text("3")
    with visitor.edit():
        visitor.button("Apply rows").click()
    saved = visitor.saved_scene()
    assert saved["data"]["rows"] == [ROWS[0] | {"y": 7.5}, ROWS[2], {"x": 8, "y": 9}]
    assert len(saved["beliefs"]) == 1
    with visitor.edit():
        visitor.button("Undo").click()
    expect(cell(visitor, 0, "y")).to_have_text("2")
