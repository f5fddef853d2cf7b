"""The pad in JupyterLab. PRIORPAD_KERNEL names the Python of its kernel, which in CI has the wheel."""

import json
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driver import MARKUP, Server, Visitor, wait_until_up

pytestmark = pytest.mark.long

CELLS = [
    f"""import priorpad, pandas as pd
frame = pd.DataFrame({{"x": [1, 2, 3], {MARKUP!r}: [2, 4, 5]}})
one = priorpad.pad({{"inputs": [{{"name": "x", "range": [0, 10]}}],
                    "output": {{"name": {MARKUP!r}, "range": [0, 10]}}}}, data=frame)
one""",
    "print('belief', one.scene.beliefs[0].region.box, one.result.converged, "
    "one.result.scene.beliefs[0].guide)",
    "two = priorpad.pad('flat-1d')\ntwo",
    "one.close()\nprint('epsilon', two.scene.inference.epsilon == two.result.epsilon, "
    "len(one.scene.beliefs))",
]


@pytest.fixture
def lab(tmp_path):
    python = os.environ.get("PRIORPAD_KERNEL", sys.executable)
    kernel = {"argv": [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"], "language": "python"}
    (tmp_path / "kernels" / "own").mkdir(parents=True)
    (tmp_path / "kernels" / "own" / "kernel.json").write_text(json.dumps(kernel | {"display_name": "own"}))
    cells = [
        {"cell_type": "code", "source": text, "metadata": {}, "outputs": [], "execution_count": None}
        for text in CELLS
    ]
    facts = {"kernelspec": {"name": "own", "display_name": "own"}}
    (tmp_path / "a.ipynb").write_text(
        json.dumps({"cells": cells, "metadata": facts, "nbformat": 4, "nbformat_minor": 4})
    )
    with socket.create_server(("localhost", 0)) as free:
        port = free.getsockname()[1]
    folders = dict.fromkeys(
        ["JUPYTER_PATH", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"], str(tmp_path)
    )
    options = [
        f"--port={port}",
        "--no-browser",
        "--allow-root",
        "--IdentityProvider.token=own",
        "--LabApp.news_url=None",
    ]
    options += ["--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with (tmp_path / "log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *options]
        process = subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders, stdout=log, stderr=log)
    try:
        server = Server(process, f"http://localhost:{port}", tmp_path / "log")
        wait_until_up(server, "/api")
        yield server
    finally:
        process.terminate()
        process.wait(30)


def opened(browser, lab):
    ready = "#jp-main-statusbar >> text=own | Idle"
    return Visitor(
        browser, f"{lab.url}/lab/tree/a.ipynb?token=own", ready, viewport={"width": 1366, "height": 2000}
    )


def run_cell(page, index):
    page.locator(".jp-Cell .cm-content").nth(index).click()
    page.keyboard.press("Control+Enter")
    return page.locator(".jp-Cell").nth(index)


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
    expect(run_cell(page, 1)).to_contain_text("belief {'x': (6.0, 9.0)} True -x")
    visitor.wait_until_settled()
    x, curves = visitor.curves("posterior")
    assert (curves[:, x > 6][:, 0] > curves[:, x < 9][:, -1] - 0.1).all()
    first.get_by_role("button", name="As Python").click()
    expect(first.locator(".pp-code")).to_be_visible()
    assert "priorpad.pad(scene, data=frame)" in first.locator(".pp-code").input_value()

    third = run_cell(page, 2)
    expect(third.locator(".pp-status")).to_contain_text("settled")
    third.locator("[data-surface=epsilon] .xy").first.wait_for(state="attached")
    visitor.turn("epsilon", 0.62)
    picture = first.locator("[class*=pp-still] img")
    expect(picture).to_be_hidden()
    expect(run_cell(page, 3)).to_contain_text("epsilon True 1")
    expect(picture).to_be_visible()
    with page.expect_response(lambda answer: answer.request.method == "PUT" and "a.ipynb" in answer.url):
        page.keyboard.press("Control+s")
    outputs = json.loads((tmp_path / "a.ipynb").read_text())["cells"][0]["outputs"]
    assert outputs[-1]["data"]["image/png"].startswith("iVBOR") and "falls" in "".join(
        outputs[-1]["data"]["text/plain"]
    )
    hosts = {urlsplit(asked.removeprefix("blob:")).netloc for asked in visitor.requests}
    assert hosts - {""} == {urlsplit(lab.url).netloc} and visitor.errors == []
    visitor.close()
