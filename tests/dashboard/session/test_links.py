"""Addresses, and what a tab keeps, without a browser."""

import base64
import json
import zlib
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priorpad import InputError, load
from priorpad.core.loading import builtin_scenes
from priorpad.core.loading.files import pack, unpack
from priorpad.dashboard.session.links import KEPT, Links
from priorpad.dashboard.session.visit import Visit, read_file
from priorpad.dashboard.views.sketch.gestures import handle
from tests.scenes import line, rises, rows, simulator

FROZEN = Path(__file__).parents[2] / "frozen"
LESSON = {
    "title": "Mine",
    "steps": [
        {"title": "One", "text": "Look.", "scene": line(network={"hidden": [7], "wiggle": 2})},
        {"title": "Two", "text": "Again.", "change": {"network": {"wiggle": None}, "beliefs": [rises()]}},
    ],
}


def arrive(query, work=None):
    visit = Visit()
    links = Links(visit)
    links.follow(query)
    if work is not None:
        links.restore(query, work)
    return visit


def opened(document):
    visit = Visit()
    visit.open(read_file(json.dumps(document).encode()))
    return visit


@pytest.mark.parametrize("name", builtin_scenes())
def test_every_example_fits_a_short_link_and_comes_back_whole(name):
    visit = Visit()
    visit.open(load(name))
    query = Links(visit).query(visit.page)
    assert len(urlencode(query)) < 1_500
    assert arrive(query).editor(visit.page).document == visit.editor(visit.page).document


def test_a_sketch_of_strokes_and_points_fits_in_2000_characters_with_its_view():
    visit = Visit()
    visit.open(load("blank-classes"))
    editor = visit.editor("sketch")
    along = np.linspace(1, 9, 200)
    rng = np.random.default_rng(0)
    for tool, height in (("arrow", 2), ("arrow", 5), ("level", 8)):
        points = np.column_stack([along, height + np.sin(along) + rng.normal(0, 0.02, 200)])
        handle(editor, {"type": "draw", "tool": tool, "points": points.tolist()})
    for index, point in enumerate(rng.uniform(0, 10, (30, 2)).tolist()):
        handle(editor, {"type": "draw", "tool": f"class{index % 2}", "points": [point]})
    handle(editor, {"type": "switch", "name": "map", "value": "uncertainty"})
    query = Links(visit).query("sketch", whole=True)
    assert (len(editor.scene.beliefs), len(editor.model.data)) == (2, 30)
    assert len(urlencode(query)) < 1_950
    again = arrive(query).editor("sketch")
    assert (again.scene, again.view) == (editor.scene, editor.view)


def test_a_link_cut_anywhere_says_so():
    word = pack(load("cars").to_dict())
    for length in range(2, len(word)):
        assert "cut short" in arrive({"scene": word[:length]}).notice


@given(st.text() | st.binary().map(lambda raw: "1." + base64.urlsafe_b64encode(zlib.compress(raw)).decode()))
def test_any_other_link_gets_a_notice_and_opens_nothing(word):
    visit = arrive({"scene": word}, {})
    assert visit.notice.startswith("The link was not opened") and not visit.editors


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        (pack(line(data={"file": "table.csv"})), "cannot name a file"),
        (pack(simulator("a") | {"simulator": {"function": "os:getcwd"}}), "function"),
        (
            "1." + base64.urlsafe_b64encode(zlib.compress(b" " * 3_000_000)).decode().rstrip("="),
            "past the limit",
        ),
        ("2.abc", "later priorpad"),
    ],
    ids=["file", "import", "bomb", "later"],
)
def test_a_hostile_scene_is_refused_in_a_link_a_figure_and_a_lesson(word, cause):
    assert cause in arrive({"scene": word}).notice
    if cause in ("past the limit", "later priorpad"):
        files = [f"%PDF (priorpad-figure:{word}!)"]
    else:
        scene = json.loads(unpack(word))
        lesson = {"title": "", "steps": [{"title": "", "text": "", "scene": scene}]}
        files = [f"<svg>priorpad-figure:{pack({'panels': [{'scene': scene}]})}!</svg>", json.dumps(lesson)]
    for content in files:
        with pytest.raises(InputError, match=cause):
            read_file(content.encode())


def test_data_that_pack_as_well_as_a_bomb_still_unpack():
    document = {"csv": "0,0\n" * 1_000_000}
    assert json.loads(unpack(pack(document))) == document


def test_a_large_scene_stays_in_the_tab_and_its_address_says_so_elsewhere():
    rng = np.random.default_rng(0)
    curves = [np.column_stack([np.linspace(0, 10, 100), rng.uniform(0, 10, 100)]).tolist() for _ in range(4)]
    visit = opened(line(*(rises({"curve": curve}) for curve in curves), data=rows((1, 2))))
    query = Links(visit).query("sketch")
    work, too_large = Links(visit).work()
    assert (query, too_large) == ({"scene": KEPT, "rows": KEPT}, [])
    assert arrive(query, work).editor("sketch").scene == visit.editor("sketch").scene
    assert "Ask for the file" in arrive(query, {}).notice


def test_a_new_visit_gets_back_every_page_and_the_pins_and_a_pasted_link_can_be_undone():
    visit = opened(line(title="mine"))
    visit.draft = visit.draft.pinned(visit.editor("sketch").document).restyled(title="Kept")
    visit.open(load(simulator("a + u", view={"step": "bound"})))
    again = arrive({"scene": pack(line(title="theirs"))}, Links(visit).work()[0])
    assert (again.destination, again.draft, again.editor("simulators").view.step) == (
        "sketch",
        visit.draft,
        "bound",
    )
    assert again.editor("sketch").scene.title == "theirs"
    again.editor("sketch").undo()
    assert again.editor("sketch").scene.title == "mine"


def test_a_lecturers_lesson_builds_each_step_on_the_last_and_travels_in_a_link():
    visit = opened(LESSON)
    first, second = visit.place.lesson.scenes
    assert (first.model.wiggle, second.model.wiggle, second.model.hidden) == (2, 1, (7,))
    again = arrive(Links(visit).query("sketch") | {"step": "2", "mode": "embed", "controls": "beliefs"})
    assert len(again.editor("sketch").scene.beliefs) == 1
    assert [again.mode.shows(control) for control in ("beliefs", "tools")] == [True, False]
    assert "steps 1 to 4" in arrive({"lesson": "posterior", "step": "9"}).notice
    with pytest.raises(InputError, match=r"step 2: .*Did you mean 'network'"):
        opened(LESSON | {"steps": [LESSON["steps"][0], {"title": "", "text": "", "change": {"netwrk": {}}}]})


def test_a_link_lesson_and_figure_of_format_2_open_whole():
    scene = json.loads((FROZEN / "network-v2-plan.json").read_text())
    query = dict(parse_qsl((FROZEN / "link-v2.txt").read_text().strip()))
    linked = arrive(query).editor("sketch").document
    assert linked == opened(scene).editor("sketch").document and linked.to_dict()["plan"] == scene["plan"]
    saved = json.loads((FROZEN / "lesson-v2.json").read_text())
    lesson = read_file(json.dumps(saved).encode())
    assert lesson.written.model_dump(mode="json", exclude_unset=True) == saved
    assert lesson.scenes[0].ask.tools == ("curve",) and len(lesson.scenes[1].data.rows) == 2
    panels = read_file((FROZEN / "figure-v2.png").read_bytes()).panels
    assert [(pin.title, pin.x_label, pin.y_label, len(pin.scene.beliefs)) for pin in panels] == [
        ("free", "$t$", None, 0),
        ("rising", None, "height", 1),
    ]


def test_a_frozen_link_lesson_and_figure_open_whole():
    scene = json.loads((FROZEN / "network-v1-line.json").read_text()) | {
        "view": {"show": "both", "band": "data"}
    }
    query = dict(parse_qsl((FROZEN / "link-v1.txt").read_text().strip()))
    assert arrive(query).editor("sketch").document == opened(scene).editor("sketch").document
    assert [len(s.beliefs) for s in read_file((FROZEN / "lesson-v1.json").read_bytes()).scenes] == [0, 1]
    draft = read_file((FROZEN / "figure-v1.png").read_bytes())
    assert (draft.panels[0].scene, draft.panels[1].title, draft.style.font) == (
        opened(scene).editor("sketch").document,
        "second",
        "serif",
    )
