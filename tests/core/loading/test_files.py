import json
from pathlib import Path

import numpy as np
import pytest

import priorpad
from priorpad.core.loading import builtin_scenes, dumps, load_untrusted
from priorpad.core.scene import load_dataset
from priorpad.core.scene.schema import FORMAT_VERSION
from tests.scenes import flat, line, rises, rows

FROZEN = Path(__file__).parents[2] / "frozen"
# The defaults of format 1 that have changed since.
WRITTEN_OUT = {f"simulator-v1{name}": {("inference", "scale"): "auto"} for name in ("", "-distribution")} | {
    f"network-v1-{name}": {("output", "noise_prior"): "range"}
    for name in ("elicited", "groups", "scatter", "slices", "table")
}
WRITTEN_OUT["network-v1-line"] = {("inference", "recipe"): "paper"}


@pytest.mark.parametrize("name", builtin_scenes())
def test_a_saved_scene_opens_unchanged(name):
    scene = priorpad.load(name)
    assert load_untrusted(dumps(scene).encode()) == scene


@pytest.mark.parametrize("path", sorted(FROZEN.glob("[ns]*-v*.json")), ids=lambda path: path.name)
def test_a_frozen_scene_opens_whole(path):
    saved = json.loads(path.read_text()) | {"priorpad": FORMAT_VERSION}
    for (part, key), value in WRITTEN_OUT.get(path.stem, {}).items():
        assert key not in saved[part]
        saved[part][key] = value
    if "-v1" in path.name and {"network", "data"} <= saved.keys():
        saved["network"]["warp"] = False
    if path.name.startswith("simulator-v1"):
        saved["inference"]["adjust"] = False
    if "-v1" in path.name and "data" in saved:
        saved["subjects"] = []
        switches = {"regression": ["noise_varies", "heavy_tails"], "classification": []}
        for key in switches.get(saved["output"]["type"], ["overdispersed"]):
            saved["output"].setdefault(key, False)
    assert priorpad.load(path).to_dict() == saved


@pytest.mark.parametrize("activation", ["tanh", "rbf", "softplus"])
@pytest.mark.parametrize("name", ["network-v1-line.json", "network-v1-plane.json"])
def test_a_frozen_scene_keeps_its_free_prior(name, activation):
    """The weights' scales are not written in a scene, so the format version stands for them."""
    scene = json.loads((FROZEN / name).read_text()) | {"beliefs": [], "data": None}
    scene["network"]["activation"] = activation
    drawn = priorpad.run(scene).prior.predict([[axis["range"][0] for axis in scene["inputs"]]])[:3, 0]
    assert drawn == pytest.approx(
        json.loads((FROZEN / "free-draws.json").read_text())[name][activation], abs=0.01
    )


@pytest.mark.parametrize("name", ["counts", "shares", "scatter"])
def test_a_frozen_scene_keeps_the_prior_of_its_wiggle_and_its_scatter(name):
    scene = json.loads((FROZEN / f"network-v1-{name}.json").read_text()) | {"beliefs": [], "data": None}
    found = priorpad.run(scene).prior.predictive([0, 20], [0.25, 0.75], None if name == "scatter" else 1_000)
    np.testing.assert_allclose(
        found, json.loads((FROZEN / "free-observations.json").read_text())[name], rtol=0.03
    )


def test_saving_records_the_defaults_that_shape_the_prior():
    scene = {"inputs": [{"name": "x"}], "beliefs": [rises(), flat()], "data": rows((1, 5), (3, 9))}
    assert "smooth" in priorpad.load(scene).to_dict()
    saved = priorpad.load(scene | {"network": {}}).to_dict()
    assert (saved["inputs"][0]["range"], saved["output"]["range"]) == ([1, 3], [5, 9])
    assert saved["network"].keys() >= {"hidden", "activation", "wiggle", "smoothing"}
    assert [belief["strength"] for belief in saved["beliefs"]] == [1_000, 10_000]


def test_a_data_file_is_found_beside_its_scene_and_dropped_rows_are_counted(tmp_path):
    (tmp_path / "table.csv").write_text("X,y\n1,2\n3,NA\n5,6\n")
    (tmp_path / "scene.json").write_text(json.dumps(line(data={"file": "table.csv"})))
    data = load_dataset(priorpad.load(tmp_path / "scene.json"))
    assert (data.x.tolist(), data.y.tolist(), data.dropped) == ([[1], [5]], [2, 6], 1)


@pytest.mark.parametrize(
    ("labels", "indices"),
    [([1, 0], [1, 0]), ([True, False], [1, 0]), (["yes", "no"], [1, 0]), ([10, 9], [1, 0]), ([1, 1], [1, 1])],
)
def test_the_second_class_is_one_true_or_the_last_label(labels, indices):
    scene = priorpad.load(line(output={"name": "y", "type": "classification"}, data=rows(*enumerate(labels))))
    assert load_dataset(scene).y.tolist() == indices


def test_numpy_values_are_welcome():
    scene = line(rises(span=np.array([1, 2])), seed=np.int64(3), data=rows((np.float32(1), np.int8(2))))
    assert priorpad.load(scene) == priorpad.load(line(rises(span=[1, 2]), seed=3, data=rows((1, 2))))
