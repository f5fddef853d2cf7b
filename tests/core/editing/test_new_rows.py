"""What "Use these rows" keeps of a scene and of the table."""

import pytest

from priorpad import load
from priorpad.core.editing.opening import first_scene
from priorpad.core.editing.tables import Columns, for_pad, for_table
from priorpad.core.scene.data import Data
from tests.scenes import interval, line, rises

DOSES = [0, 10, 100, 1000]
TRIAL = Data(
    csv="id,x,arm,y\n" + "".join(f"p{x}{arm},{x},{arm},{20 + x / 50}\n" for x in DOSES for arm in "ab")
)
AXES = {
    "inputs": [{"name": "x", "range": [0, 2000], "scale": "log", "linear_below": 2, "unit": "mg"}],
    "output": {"name": "y", "range": [1, 100], "scale": "log"},
}


@pytest.mark.parametrize("replaced", [for_pad, for_table])
@pytest.mark.parametrize("inputs", [["x"], ["x", "arm"]])
def test_axes_beliefs_hiding_and_the_other_columns_all_stay(replaced, inputs):
    drawn = rises({"curve": [[1, 5], [1000, 50]]})
    hidden = {"rows": [{"x": 1, "y": 2}], "hidden": True}
    before = load(line(drawn, interval(100, 10, 40, 0.9), {"type": "concave"}, data=hidden, **AXES))
    after = replaced(before, TRIAL, Columns(inputs, "y")).scene()
    assert (after.inputs[0], after.output, after.hides_data) == (before.inputs[0], before.output, True)
    assert [belief.type for belief in after.beliefs] == ["monotone", "interval", "concave"]
    assert list(after.data.table.columns) == ["id", "x", "arm", "y"]


def test_an_axis_does_not_cross_a_zero_that_its_rows_do_not():
    for values, span in (("0,1000", (0, 1100)), ("-1000,-5", (-1100, 0)), ("-50,950", (-200, 1100))):
        data = Data(csv="dose,y\n" + "".join(f"{value},1\n" for value in values.split(",")))
        assert for_pad(load(line()), data, Columns(["dose"], "y")).scene().ranges == (span,)


def test_labels_keep_their_order_and_their_beliefs_when_one_has_no_rows_yet():
    inputs = [{"name": "x", "range": [0, 1000]}, {"name": "arm", "categories": ["placebo", "b"]}]
    before = load(line(rises(only={"arm": "placebo"}), inputs=inputs))
    after = for_pad(before, TRIAL, Columns(["x", "arm"], "y")).scene()
    assert (after.inputs[1].categories, after.beliefs[0].only) == (("placebo", "b", "a"), {"arm": "placebo"})


@pytest.mark.parametrize("replaced", [for_pad, for_table])
def test_a_built_in_table_brings_the_smooth_model_unless_the_network_was_tuned(replaced):
    data = Data(builtin="savings")
    chosen = Columns(["income"], "saved")
    for name in ("blank", "cars", "concrete"):
        assert replaced(load(name), data, chosen).scene().model.key == "smooth"
    tuned = replaced(load(line(network={"hidden": [7]})), data, chosen)
    assert (tuned.scene().model.hidden, tuned.scene().model.wiggle) == ((7,), "inferred")


def test_a_range_that_was_only_the_last_tables_follows_the_next():
    first = first_scene(Data(csv="x,y\n4,1\n5,2\n6,4\n"))
    assert first.ranges == ((4, 6),)
    assert for_table(first, TRIAL, Columns(["x"], "y")).scene().ranges == ((0, 1000),)
