"""A user's own rows stay out of the address, and a reload loses none of the work."""

import json

import pytest

from priorpad import load
from priorpad.core.editing import edits
from priorpad.core.loading.files import unpack
from priorpad.core.scene.data import Data
from priorpad.dashboard.session import links
from priorpad.dashboard.session.links import KEPT, Links
from priorpad.dashboard.session.visit import Visit, read_file
from priorpad.dashboard.views.sketch.gestures import handle
from tests.scenes import flat, line, rises, rows, simulator

CSV = "name,x,arm,y\n" + "".join(f"Secret {n},{n},{'ab'[n % 2]},{n}.625\n" for n in range(8))
TABLE = {"data": {"csv": CSV}}
SCENES = {
    "a table": line(rises(), **TABLE),
    "points": line(rises(), data=rows((1, 3.625))),
    "hidden": line(rises(), data={"csv": CSV, "hidden": True}),
    "groups": line(rises(), inputs=["x", "arm"], **TABLE),
    "scores": line(rises(), flat(region="data"), inputs=["x", "arm"], evaluation={"holdout": 0.25}, **TABLE),
    "a simulator": simulator("a + u", observed=[3.625]),
    "a lesson": {"title": "Mine", "steps": [{"title": "", "text": "", "scene": line(**TABLE)}]},
}


def opened(document):
    visit = Visit()
    visit.open(read_file(json.dumps(document).encode()))
    return visit


def contents(query):
    return " ".join(unpack(word).decode() if word.startswith("1.") else word for word in query.values())


def arrive(page, query, work):
    visit = Visit()
    visit.page = page if page != "figure" else visit.page
    own = Links(visit)
    own.follow(query)
    own.restore(query, work)
    return visit, own


def reloaded(visit, page=None):
    own = Links(visit)
    return arrive(page or visit.page, own.query(page or visit.page), own.work()[0])[0]


@pytest.mark.parametrize("name", SCENES)
def test_no_address_has_a_row_and_a_reload_has_them_all(name):
    visit = opened(SCENES[name])
    editor = visit.editor(visit.page)
    editor.edit(lambda scene: edits.change(scene, seed=5))
    visit.draft = visit.draft.pinned(editor.document)
    for page in (visit.page, "figure"):
        text = contents(Links(visit).query(page))
        assert "3.625" not in text and "Secret" not in text
        again = reloaded(visit, page)
        assert (again.notice, again.draft) == (None, visit.draft)
        assert again.editor(visit.page).document == editor.document


def test_a_clicked_point_stays_out_of_the_address_and_a_built_in_table_is_named():
    visit = Visit()
    editor = visit.editor("sketch")
    editor.edit(lambda scene: edits.change(scene, seed=5))
    assert '"builtin":"cars"' in contents(Links(visit).query("sketch"))
    handle(editor, {"type": "draw", "tool": "point", "points": [[30, 77]]})
    assert "data" not in json.loads(unpack(Links(visit).query("sketch")["scene"]))


def test_an_address_has_the_beliefs_in_another_tab_and_takes_none_of_its_rows():
    query = Links(opened(SCENES["groups"])).query("sketch")
    theirs = Links(opened(line(title="Theirs", **TABLE))).work()[0]
    for work in ({}, theirs):
        visit = arrive("sketch", query, work)[0]
        scene = visit.editor("sketch").scene
        assert (scene.data, len(scene.beliefs)) == (None, 1) and "holds no rows" in visit.notice
    visit.editor("sketch").undo()
    assert visit.editor("sketch").scene.title == "Theirs"


@pytest.mark.parametrize("name", ["a table", "a lesson", "hidden"])
def test_a_shared_link_has_the_columns_in_use_and_no_hidden_row(name):
    query = Links(opened(SCENES[name])).query("sketch", whole=True)
    assert "Secret" not in contents(query) and "arm" not in contents(query)
    visit, own = arrive("sketch", query, {})
    editor = visit.editor("sketch")
    assert (visit.notice, len(editor.model.data)) == (None, 0 if name == "hidden" else 8)
    assert ("3.625" in contents(query)) == (name != "hidden")
    assert own.query("sketch") == query  # until an edit, it can be bookmarked
    editor.edit(lambda scene: edits.change(scene, seed=5))
    assert "3.625" not in contents({"scene": own.query("sketch")["scene"]})


def test_beliefs_and_titles_outlast_a_table_that_is_too_large_for_the_tab(monkeypatch):
    monkeypatch.setattr(links, "KEPT_LENGTH", 100)
    visit = opened(SCENES["groups"])
    before = visit.editor("sketch").scene
    visit.draft = visit.draft.pinned(before).restyled(title="Mine")
    assert len(Links(visit).work()[1]) == 2 and Links(visit).query("sketch")["rows"] == KEPT
    for page in ("sketch", "figure"):
        again = reloaded(visit, page)
        assert again.editor("sketch").scene.beliefs == before.beliefs and "Drop the table" in again.notice
        assert again.draft.style.title == "Mine" and again.draft.missing_rows
    again.take_table(Data(csv=CSV))
    editor = again.editor("sketch")
    assert (editor.scene.beliefs, editor.scene.inputs, len(editor.model.data)) == (
        before.beliefs,
        before.inputs,
        8,
    )


def test_a_dropped_table_of_other_columns_starts_a_scene_of_its_own():
    visit = opened(SCENES["points"])
    visit.take_table(Data(csv="dose,effect\n1,2\n2,4\n4,5\n"))
    assert (visit.editor("sketch").scene.names, visit.editor("sketch").scene.beliefs) == (("dose",), ())


def test_a_lesson_of_the_first_format_keeps_its_defaults():
    scene = {key: value for key, value in SCENES["points"].items() if key != "priorpad"}
    lesson = opened(
        {"priorpad": 1, "title": "", "steps": [{"title": "", "text": "", "scene": scene}]}
    ).place.lesson
    assert lesson.scenes[0] == load(scene | {"priorpad": 1}) != load(scene)
    assert read_file(lesson.text.encode()).scenes == lesson.scenes
