"""The pad in JupyterLab."""

import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driver import MARKUP
from tests.browser.lab import jupyterlab, opened, run_cell

pytestmark = pytest.mark.long

CELLS = [
    f"""import priorpad, pandas as pd
frame = pd.DataFrame({{"x": [1, 2, 3], {MARKUP!r}: [2, 4, 5]}})
one = priorpad.pad({{"inputs": [{{"name": "x", "range": [0, 10]}}],
                    "output": {{"name": {MARKUP!r}, "range": [0, 10], "noise": 1}}}}, data=frame)
one""",
    "print('belief', one.scene.beliefs[0].region.box, one.result.converged, "
    "one.result.scene.beliefs[0].guide)",
    "two = priorpad.pad(priorpad.load('flat-1d').to_dict() | {'inference': {'method': 'classic'}})\ntwo",
    "one.close()\nprint('epsilon', two.scene.inference.epsilon == two.result.epsilon, "
    "len(one.scene.beliefs))",
]


@pytest.fixture
def lab(tmp_path):
    with jupyterlab(tmp_path, CELLS) as server:
        yield server


def saved_outputs(page, folder):
    with page.expect_response(lambda answer: answer.request.method == "PUT" and "a.ipynb" in answer.url):
        page.keyboard.press("Control+s")
    return json.loads((folder / "a.ipynb").read_text())["cells"][0]["outputs"]


def test_a_stroke_in_a_cell_is_read_by_the_next_and_outlasts_the_kernel(browser, lab, tmp_path):
    visitor = opened(browser, lab)
    page = visitor.page
    first = run_cell(page, 0)
    visitor.wait_until_settled()
    first.locator(".pp-overlay").click(position={"x": 2, "y": 2})
    page.keyboard.press("f")
    with visitor.edit():
        visitor.drag((6, 5), (9, 5))
    expect(first.locator(".pp-claim")).to_have_text(f"1. {MARKUP} falls for x 6 to 9")
    for button, count in [("Undo", 0), ("Redo", 1)]:
        first.get_by_role("button", name=button).click()
        expect(first.locator(".pp-claim")).to_have_count(count)
    visitor.wait_for_samples(3)
    for index in (2, 5):
        with visitor.edit():
            first.get_by_role("combobox", name="Strength of belief 1").select_option(index=index)
    expect(run_cell(page, 1)).to_contain_text("belief {'x': (6.0, 9.0)} True -x")
    visitor.wait_until_settled()
    x, curves = visitor.curves("posterior")
    assert (curves[:, x > 6][:, 0] > curves[:, x < 9][:, -1] - 0.1).all()
    first.get_by_text("Model: smooth").click()
    expect(first.get_by_role("radio", name="Smooth")).to_be_checked()
    expect(first.locator(".pp-model")).to_contain_text("The rows show")
    first.get_by_role("button", name="As Python").click()
    expect(first.locator(".pp-code")).to_be_visible()
    assert "priorpad.pad(scene, data=frame)" in first.locator(".pp-code").input_value()

    third = run_cell(page, 2)
    expect(third.locator(".pp-caution")).to_contain_text("misses mass")
    third.get_by_role("button", name="Use ROMC").click()
    expect(third.locator(".pp-status.pp-good")).to_be_visible()
    third.locator("[data-surface=epsilon] .xy").first.wait_for(state="attached")
    visitor.turn("epsilon", 0.62)
    picture = first.locator("[class*=pp-still] img")
    expect(picture).to_be_hidden()
    expect(run_cell(page, 3)).to_contain_text("epsilon True 1")
    expect(picture).to_be_visible()
    outputs = saved_outputs(page, tmp_path)
    assert outputs[-1]["data"]["image/png"].startswith("iVBOR") and "falls" in "".join(
        outputs[-1]["data"]["text/plain"]
    )

    # Under a new kernel the cell brings its stroke back. Keys in the pad save, and cut no cell.
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    third.scroll_into_view_if_needed()
    expect(third.locator(".pp-status")).to_contain_text("no answer from the kernel")
    run_cell(page, 0)
    expect(first.locator(".pp-claim")).to_have_text(f"1. {MARKUP} falls for x 6 to 9")
    expect(first.locator(".pp-hint")).to_contain_text("brought back")
    first.locator(".pp-overlay").click(position={"x": 2, "y": 2})
    page.keyboard.press("x")
    assert "'guide': '-x'" in "".join(saved_outputs(page, tmp_path)[-1]["data"]["text/plain"])
    expect(page.locator(".jp-Cell")).to_have_count(len(CELLS))
    hosts = {urlsplit(asked.removeprefix("blob:")).netloc for asked in visitor.requests}
    assert hosts - {""} == {urlsplit(lab.url).netloc} and visitor.errors == []
    visitor.close()
