"""The Sketch page's own drawers, without a browser."""

from priorpad import load
from tests.dashboard.controls import control, editor, scene
from tests.scenes import line, rows


def test_data_can_be_hidden_and_come_back_whole(page):
    control(page.toggle, "Hide the data until the prior is agreed").set_value(True).run()
    assert len(editor(page).model.data) == 0
    control(page.text_input, "Input name").set_value("pace")
    control(page.button, "Apply axes").click().run()
    control(page.toggle, "Hide the data until the prior is agreed").set_value(False).run()
    assert len(editor(page).model.data) == 50 and scene(page).names == ("pace",)


def test_a_table_is_previewed_without_its_values_while_the_data_are_hidden(page):
    control(page.segmented_control, "Table").set_value("Paste").run()
    control(page.text_area, "Paste a table").set_value("speed,distance\n4,271\n7,314\n9,577").run()
    assert "314" in page.dataframe[0].value.to_csv()
    control(page.toggle, "Hide the data until the prior is agreed").set_value(True).run()
    (shown,) = (each.value.to_csv() for each in page.dataframe)
    assert "distance" in shown and "314" not in shown


def test_rows_can_be_reapplied_and_removed(page):
    control(page.button, "Apply rows").click().run()
    assert len(editor(page).model.data) == 50
    control(page.button, "Remove all").click().run()
    assert scene(page).data is None


def test_a_renamed_expert_keeps_their_beliefs_and_gets_the_next(page):
    control(page.button, "Add an expert").click().run()
    control(page.button, "Add belief").click().run()
    control(page.text_input, "Expert 2").set_value("Ann").run()
    control(page.text_input, "Guide").set_value("speed^2")
    control(page.button, "Add belief").click().run()
    control(page.text_input, "Expert 2").set_value("Anna")
    control(page.button, "Add an expert").click().run()
    assert [belief.expert for belief in scene(page).beliefs] == ["Expert A", "Anna", "Anna"]
    assert [expert.name for expert in scene(page).experts] == ["Expert A", "Anna", "Expert B"]


def test_the_grid_shows_classes_by_their_labels_also_beside_a_gap(page):
    output = {"name": "y", "type": "classification", "classes": [0, 1]}
    page.session_state["visit"].open(load(line(output=output, data=rows((1, 0), (2, None), (3, 1)))))
    shown = page.run().dataframe[0].value
    assert shown["y"].fillna("gap").tolist() == ["0", "gap", "1"]
