"""No edit discards what it did not name. Where it must, it says so first."""

import numpy as np
import pytest

from priorpad import InputError, load
from priorpad.core.editing import edits
from priorpad.core.editing.rows import edit_rows, set_axes, table_rows
from priorpad.core.editing.tables import Columns, for_sketch, for_table
from priorpad.core.scene import load_dataset
from priorpad.core.scene.data import Data
from priorpad.core.scene.passing_on import without_unused_columns
from priorpad.core.tables import informative_columns, read_table
from tests.scenes import flat, interval, line, plane, rises, rows

CSV = "id,x,site,y,w\n007,1,a,2,100\n008,,b,3,200\n009,4,a,5,300\n010,6,b,7,250\n"


def elicited():
    return load(
        line(
            rises(),
            interval(5, 4, 6, 0.9, expert="A"),
            title="Mine",
            note="Agreed in May",
            inputs=[{"name": "x", "range": [0, 10], "unit": "mg"}],
            output={"name": "y", "range": [0, 20], "unit": "%", "noise": 0.5},
            experts=[{"name": "A"}],
            questions=["y at 5"],
            network={"wiggle": 2},
            inference={"draws": 400},
            data=rows((1, 1)) | {"hidden": True},
        )
    )


def test_new_rows_for_the_same_axes_change_nothing_else():
    before = elicited()
    replacement = for_sketch(before, read_table(CSV.replace("x,", "X,")), Columns(["X"], "y"))
    after = replacement.scene()
    assert replacement.consequences == [] and after.hides_data
    assert after.model_copy(update={"data": before.data}) == before
    assert load_dataset(after).y.tolist() == [2, 5, 7]


def test_another_output_takes_no_belief_about_values_along_and_says_so_first():
    replacement = for_sketch(elicited(), read_table(CSV), Columns(["x"], "w"))
    after = replacement.scene()
    assert "belief 2, the questions and the noise level" in replacement.consequences[0]
    assert [belief.type for belief in after.beliefs] == ["monotone"]
    assert (after.output.unit, after.output_range, after.title, after.inputs[0].unit) == (
        None,
        (60, 340),
        "Mine",
        "mg",
    )


def test_a_range_gives_way_only_as_far_as_it_must():
    table = read_table("x,y\n1,5\n12,30\n")
    tied = for_sketch(load(line(rises())), table, Columns(["x"], "y"))
    assert (tied.scene().ranges, tied.scene().output_range) == (((0, 12),), (0, 10))
    assert "x becomes 0 to 12" in tied.consequences[0] and "so it stays" in tied.consequences[1]
    assert for_sketch(load(line()), table, Columns(["x"], "y")).scene().output_range == (0, 35)


def test_what_is_drawn_does_not_move_to_other_axes():
    scene = load(plane(rises({"strokes": [[[0, 0], [1, 1]]]}), flat("y"), rises("x")))
    table = read_table("x,y,z\n0,0,0\n1,1,1\n")
    assert [b.guide for b in for_sketch(scene, table, Columns(["y", "x"], "z")).scene().beliefs] == ["y", "x"]
    assert "belief 1 and belief 2." in for_sketch(scene, table, Columns(["x"], "z")).consequences[0]


def test_a_bad_cell_is_named_by_its_line():
    with pytest.raises(InputError, match="line 4, column 'x': '3 kg' is not a plain number"):
        for_sketch(load(line()), read_table("x,y\n1,2\n\n3 kg,4"), Columns(["x"], "y"))


def test_dates_on_the_pad_can_still_be_asked_about():
    scene = for_sketch(
        load(line()), read_table("day,y\n2020-01-01,1\n2021-01-01,2"), Columns(["day"], "y")
    ).scene()
    renamed = set_axes(edit_rows(scene, {}, [{"day": 2020.5, "y": 3}]), [{"name": "when"}], {})
    assert edits.change(renamed, questions=["y at 2020-06-01"]).inputs[0].type == "date"


def test_choosing_columns_of_the_same_table_keeps_ranges_noise_and_settings():
    output = {"name": "y", "range": [0, 50], "noise": 0.5, "unit": "%"}
    inputs = [{"name": "x", "range": [0, 9]}, "site", "w"]
    scene = load(
        line(
            rises(), flat("w"), inputs=inputs, output=output, data={"csv": CSV}, evaluation={"group": "site"}
        )
    )
    assert for_table(scene, scene.data, Columns(scene.names, "y")).scene() == scene
    fewer = for_table(scene, scene.data, Columns(["x", "site"], "y"))
    assert "belief 2." in fewer.consequences[0]
    assert (fewer.scene().output, fewer.scene().inputs) == (scene.output, scene.inputs[:2])
    other = for_table(scene, Data(csv="x,w,v,y\n1,2,3,4\n5,6,7,9\n2,1,1,1"), Columns(["x", "w", "v"], "y"))
    assert len(other.scene().beliefs) == 2 and other.consequences == [
        "The groups by site go, as this table has no such column."
    ]


def test_other_columns_and_rows_with_gaps_outlast_a_renaming_and_a_moved_point():
    beliefs = [rises(region={"data": "y > 2 and w > 0"}), flat({"learned": "y"})]
    scene = load(line(*beliefs, data={"csv": CSV}, questions=["y at x = 1"]))
    swapped = set_axes(scene, [{"name": "y"}], {"name": "x"})
    assert (swapped.beliefs[0].region.data, swapped.beliefs[1].learned) == ("x > 2 and w > 0", "x")
    assert swapped.questions == ("x at y = 1",)
    moved = edit_rows(swapped, {0: {"x": 2.5}, 2: None}, [{"y": 9, "x": 9}])
    assert [list(row.values()) for row in table_rows(moved)] == [
        [1, 2.5, "007", "a", 100],
        [None, 3, "008", "b", 200],
        [6, 7, "010", "b", 250],
        [9, 9, None, None, None],
    ]


def test_experts_are_edited_by_their_place():
    scene = edits.add_expert(edits.update_expert(elicited(), 0, name="Ann"))
    assert [expert.name for expert in scene.experts] == ["Ann", "Expert A"]
    assert [belief.expert for belief in scene.beliefs] == [None, "Ann"]
    assert len(edits.remove_expert(scene, 1).beliefs) == 2 and len(edits.remove_expert(scene, 0).beliefs) == 1


@pytest.mark.parametrize("as_rows", [False, True])
def test_a_scene_that_is_passed_on_has_only_the_columns_in_use(as_rows):
    cells = [(n, "NA" if n % 2 else "EU", "" if n == 3 else f"{n}%") for n in range(12)]
    text = "Trial of Dr Secret\nname;x;site;day;y;w;v\n" + "".join(
        f"secret {n};{n},125;{site};{n + 5}/01/2020;{y};{n % 3};{n}\n" for n, site, y in cells
    )
    data = {"csv": text, "keep": {"site": ["NA"]}}
    if as_rows:
        table = Data(**data).table
        data = {
            "rows": [
                dict(zip(table.columns, row, strict=True))
                for row in zip(*map(table.cells, table.columns), strict=True)
            ]
        }
    belief = flat({"learned": "w=1"})
    evaluation = {"holdout": 0.3, "group": "site"}
    scene = load(line(belief, inputs=["x", "day"], data=data, evaluation=evaluation))
    passed = load(without_unused_columns(scene).to_dict())
    assert "ecret" not in str(passed.to_dict()) and set(passed.data.table.columns) - {"#"} == {
        *"xyw",
        "site",
        "day",
    }
    assert passed.data.table.cells("site") == scene.data.table.cells("site")
    for part in ("index", "x", "y"):
        np.testing.assert_array_equal(getattr(load_dataset(passed), part), getattr(load_dataset(scene), part))


def test_identifiers_are_not_offered_as_inputs():
    names = "patient_id,PassengerId,No.,,subject,year,price index,acid,name"
    table = read_table(
        names + "".join(f"\n{n // 2},{n},{n},{n},{n},{2000 + n},{n}.5,{n},p{n}" for n in range(8))
    )
    assert informative_columns(table) == ["year", "price index", "acid"]
