"""What a pad leaves for the next kernel, and what it leaves alone in this one."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

import priorpad
from priorpad import widget
from tests.scenes import line
from tests.test_notebook import FRAME, stroke


@pytest.fixture
def run_cell(monkeypatch, tmp_path):
    """Gives the pads of one run of a cell, as Jupyter would have it run."""
    pads = []
    monkeypatch.setattr("priorpad.dashboard.notebook.cache_folder", lambda name: tmp_path / name)

    def run(name, *scenes):
        request = {"metadata": {"cellId": name}, "header": {"msg_id": len(pads)}}
        monkeypatch.setattr(widget, "get_ipython", lambda: SimpleNamespace(parent_header=request))
        pads.extend(priorpad.pad(scene, data=FRAME) for scene in scenes)
        return pads[-len(scenes) :]

    yield run
    for pad in pads:
        pad.close()


def test_a_cell_that_runs_again_brings_back_what_was_drawn_in_it(run_cell, tmp_path):
    _, second = run_cell("a", line(), line())
    stroke(second, 1, "rises", [[2, 5], [8, 5]])
    [kept] = (tmp_path / "pads").iterdir()
    assert "rows" not in kept.read_text()
    untouched, again = run_cell("a", line(), line())
    assert again.scene == second.scene and again.scene.beliefs and not untouched.scene.beliefs
    for name, scene in [("b", line()), (None, line()), ("a", line(seed=1))]:
        assert not run_cell(name, line(), scene)[1].scene.beliefs
    undo = {"token": "view", "events": [{"type": "undo", "n": 1}]}
    again._receive(again, {"type": "outbox", "outbox": undo}, [])
    assert not again.scene.beliefs and not kept.exists()


def test_code_that_sets_the_scene_again_is_obeyed(run_cell):
    [pad] = run_cell("a", line())
    given = pad.scene
    stroke(pad, 1, "rises", [[2, 5], [8, 5]])
    pad.scene = given
    assert pad.scene == given == run_cell("a", line())[0].scene


@pytest.mark.long
def test_the_saved_output_has_the_code_at_once_and_its_picture_is_drawn_between_cells(run_cell, monkeypatch):
    shown = []
    handle = SimpleNamespace(update=lambda bundle, raw: shown.append(bundle))
    monkeypatch.setattr(widget, "display", lambda *given, **options: handle)
    threads = []
    monkeypatch.setattr(
        widget,
        "figure",
        lambda result, **view: threads.append(threading.current_thread()) or priorpad.figure(result),
    )

    async def kernel():
        [pad] = run_cell("a", line())
        pad._ipython_display_()
        stroke(pad, 1, "rises", [[2, 5], [8, 5]])
        code = shown[-1]["text/plain"]
        assert "rows" not in code
        pasted = {}
        exec(code.partition("pad = ")[0], pasted)
        assert priorpad.load(pasted["scene"] | {"data": {"rows": FRAME}}) == pad.scene
        while "image/png" not in shown[-1]:
            await asyncio.sleep(0.05)
        assert code in shown[-1]["text/plain"]

    asyncio.run(asyncio.wait_for(kernel(), 300))
    assert threads == [threading.main_thread()]
