"""The tabs under the pad, and the links, work and figures of the page that tables once had."""

import json
from pathlib import Path

import numpy as np
import pytest

from priorpad import load, run
from priorpad.core.errors import InputError
from priorpad.core.loading.files import pack
from priorpad.core.scene.data import Data
from priorpad.dashboard.export.formats import suits
from priorpad.dashboard.export.panels import plot_of
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.plots.tables.tabs import tab_plot
from priorpad.dashboard.server.jobs import ReportOn
from priorpad.dashboard.session import tables_route
from priorpad.dashboard.session.figure_draft import Pin
from priorpad.dashboard.session.links import KEPT, Links
from priorpad.dashboard.session.sketch_editor import SketchEditor
from priorpad.dashboard.session.visit import Visit, editor_for
from tests.dashboard.controls import control, editor, scene
from tests.scenes import line, rows

TABLE = json.loads((Path(__file__).parents[2] / "frozen" / "network-v1-table.json").read_text())
CATEGORIES = "arm,site,y\n" + "".join(f"{'ab'[n % 2]},{'uvw'[n % 3]},{n}.5\n" for n in range(12))


def strip(page):
    return [each for each in page.segmented_control if each.label == "Look further"]


def test_only_an_open_tab_asks_for_a_report_and_only_rows_bring_tabs(page):
    own = editor(page)
    assert own.subjects == [own.model]
    strip(page)[0].set_value("Scores").run()
    assert own.subjects == [own.model, ReportOn(own.model)] and own.revision == 0
    assert (own.document.view.plot, own.pictured.view) == ("fit", None)
    control(page.button, "Remove all").click().run()
    assert strip(page) == [] and own.subjects == [own.model]


def test_rows_are_held_out_and_swept_and_given_back(page):
    strip(page)[0].set_value("Scores").run()
    control(page.text_input, "Hold out").set_value("20%").run()
    assert len(editor(page).model.data.held_out) == 10
    control(page.text_input, "Hold out").set_value("").run()
    assert scene(page).evaluation is None
    strip(page)[0].set_value("Sweep").run()
    control(page.toggle, "Run the sweep").set_value(True).run()
    control(page.text_input, "Strengths").set_value("0 5").run()
    control(page.button, "Pin this tab").click().run()
    (pin,) = page.session_state["visit"].draft.pins
    assert (pin.scene.evaluation.sweep.strengths, pin.scene.view.plot) == ((0, 5), "sweep")


def test_categories_alone_have_a_tab_in_place_of_the_pad(page):
    visit = page.session_state["visit"]
    visit.take_table(Data(csv=CATEGORIES))
    assert not page.run().exception and (editor(page).has_pad, editor(page).tab) == (False, "fit")
    control(page.toggle, "Hide the data until the prior is agreed").set_value(True).run()
    assert editor(page).tab == "slices" and strip(page) == []


def test_new_rows_keep_what_is_held_out():
    visit = Visit()
    visit.open(load(line(data=rows(*((n, n) for n in range(10))), evaluation={"holdout": 0.2})))
    visit.take_table(Data(csv="x,y\n" + "".join(f"{n / 2},{n % 7}\n" for n in range(20))))
    assert len(visit.editor("sketch").model.data.held_out) == 4


def test_holding_rows_out_takes_nothing_from_the_page(page):
    strip(page)[0].set_value("Scores").run()
    control(page.text_input, "Hold out").set_value("20%").run()
    assert suits("record", scene(page)) and control(page.toggle, "Weigh each belief against the data")


def test_rows_to_predict_are_dropped_with_the_fitted_ones_and_their_tab_stays_open():
    visit = Visit()
    visit.open(load(line(data=rows(*((n, n) for n in range(10))))))
    own = visit.editor("sketch")
    own.open_tab("predictions")
    for alone in ("x,case\n1,5\n2,7\n3,8\n", "x,y\n1,\n2,\n"):
        with pytest.raises(InputError, match="add them to the fitted table"):
            visit.take_table(Data(csv=alone))
    visit.take_table(Data(csv="x,y\n1,1\n2,3\n3,4\n4,\n"))
    assert (own.tab, len(own.model.data), len(own.model.data.unlabelled)) == ("predictions", 3, 1)


def test_the_prior_along_an_input_follows_its_log_axis():
    inputs = [{"name": "dose", "range": [0.01, 100], "scale": "log"}]
    inputs += [{"name": name, "range": [0, 1]} for name in "uv"]
    result = run({"inputs": inputs, "output": {"name": "y", "range": [0, 1]}})
    panel = tab_plot(result, "slices", 0, "prior", LIGHT).panels[0]
    doses = panel.marks[-1].x
    assert panel.x.scale == "log" and doses == pytest.approx(np.geomspace(0.01, 100, len(doses)))


def arrived(query, work=None):
    visit = Visit()
    links = Links(visit)
    links.waiting = True
    tables_route.arrive(visit, links, query, work or {})
    assert (visit.destination, visit.notice, links.waiting) == ("sketch", None, False)
    return visit.editor("sketch")


@pytest.mark.parametrize(
    "plot", [None, "effects", "beliefs", "importance", "sweep", "groups", "check", "convergence"]
)
def test_a_released_link_to_tables_opens_on_its_tab(plot):
    written = TABLE | ({"view": {"plot": plot}} if plot else {})
    opened = arrived({"scene": pack(written)})
    assert opened.scene == SketchEditor(load(TABLE)).scene
    assert opened.tab == (plot or "fit") and opened.tab_revealed
    assert plot_of(Pin(load(written)), editor_for(load(written))) == (plot or "fit") or plot == "check"


def test_the_bare_address_and_a_lesson_open_as_they_did():
    bare = arrived({})
    assert (bare.scene.title, bare.tab) == ("Concrete strength", "fit")
    assert arrived({"lesson": "fairness", "step": "2", "mode": "present"}).tab == "groups"


def test_work_kept_under_tables_is_shown_there_and_is_an_undo_away_elsewhere():
    titles = {"tables": "table", "tables, before 0": "older", "sketch": "sketch"}
    work = {name: pack(TABLE | {"title": title}) for name, title in titles.items()}

    def history(own):
        found = [own.scene.title]
        for _ in range(2):
            own.undo()
            found.append(own.scene.title)
        return found

    assert history(arrived({"scene": KEPT}, work))[0] == "table"
    assert set(titles.values()) <= set(history(arrived({}, work)))
    visit = Visit()
    Links(visit).restore({}, tables_route.renamed(work, in_front=False))
    assert history(visit.editor("sketch")) == ["sketch", "table", "older"]
