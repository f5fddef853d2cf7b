import pytest

from priorpad import load
from priorpad.core.editing import belief_text, edits
from priorpad.core.editing.rows import set_axes
from priorpad.core.scene import load_dataset
from tests.scenes import line, plane, rises


def test_formulas_boxes_and_data_follow_a_renaming():
    scene = edits.add_belief(load("cars"), rises("log(speed + 1)", region={"where": "speed > 3"}))
    renamed = set_axes(scene, [{"name": "my speed", "range": [0, 40]}], {"name": "d"})
    assert renamed.beliefs[0].region.box == {"my speed": (0, 22)}
    assert renamed.beliefs[1].guide == "log(`my speed` + 1)"
    assert renamed.beliefs[1].region.where == "`my speed` > 3"
    assert load_dataset(renamed).y.tolist() == load_dataset(scene).y.tolist()


def test_data_follow_a_renamed_class():
    scene = load("penguins")
    renamed = set_axes(scene, scene.to_dict()["inputs"], {"classes": ["Z", "A"]})
    assert load_dataset(renamed).y.tolist() == load_dataset(scene).y.tolist()


def test_a_default_smoothing_follows_the_activation_and_a_chosen_one_stays():
    assert edits.update(load(line()), "network", activation="rbf").model.smoothing == 0.3
    chosen = load(line(network={"smoothing": 0.07}))
    assert edits.update(chosen, "network", activation="rbf").model.smoothing == 0.07


@pytest.mark.parametrize(
    "belief",
    [
        rises("x - y"),
        rises(region={"box": {"x": [-0.5, 0.25], "y": [0, 1]}}),
        rises(region={"where": "x < y"}),
        rises(region={"polygon": [[0, 0], [1, 0], [0, 1]]}),
        rises({"strokes": [[[0, 0], [1, 1]], [[0, 1], [1, 0]]]}, region=[{"where": "x > 0"}, "data"]),
    ],
)
def test_whatever_is_drawn_can_be_typed(belief):
    scene = load(plane(belief))
    guide = belief_text.read_guide(belief_text.guide_text(scene.beliefs[0]), 2)
    region = belief_text.read_region(
        belief_text.region_text(scene.beliefs[0].region), scene.names, scene.ranges
    )
    assert load(plane(rises(guide, region=region))) == scene


def test_a_one_sided_condition_becomes_a_box():
    assert belief_text.read_region("x >= 4", ["x"], [(0, 10)]) == {"box": {"x": [4, 10]}}


def test_a_file_that_is_written_into_its_scene_keeps_how_it_is_read(tmp_path):
    (path := tmp_path / "plots.csv").write_text("plot;y\n1;0,5\n2;1,5\n3;2,5\n1;0,7\n")
    data = {"file": str(path), "decimal": ",", "categorical": ["plot"]}
    scene = load({"inputs": ["plot"], "output": {"name": "y"}, "data": data})
    written = edits.self_contained(scene).to_dict()["data"]
    assert written == {"csv": path.read_text(), "decimal": ",", "categorical": ["plot"]}
