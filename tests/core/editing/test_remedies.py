"""A remedy is one edit of the scene, by paths."""

import pytest

import priorpad
from priorpad.core.editing.edits import apply_remedy
from priorpad.core.findings import Remedy
from tests.scenes import simulator
from tests.simulators import shifted

RISES = {"type": "monotone", "guide": "x"}
LINE = {
    "inputs": [{"name": "x", "range": [0, 1]}],
    "beliefs": [RISES, RISES],
    "data": {"rows": [{"x": 0.1, "y": 1}, {"x": 0.5, "y": 2}, {"x": 0.9, "y": 4}]},
    "inference": {"draws": 123},
}


def remedied(scene, changes):
    return apply_remedy(scene, Remedy("Mend it", changes))


def test_paths_reach_into_parts_and_lists_and_none_restores_a_default():
    scene = priorpad.load(LINE)
    changed = remedied(
        scene, {"beliefs.1.enabled": False, "output.heavy_tails": True, "inference.draws": None}
    )
    assert [belief.enabled for belief in changed.beliefs] == [True, False]
    assert changed.output.heavy_tails
    assert changed.inference.draws == priorpad.load(LINE | {"inference": {}}).inference.draws != 123
    assert changed.data is scene.data and scene.beliefs[1].enabled


def test_a_guide_in_code_survives_an_edit_of_its_belief():
    def guide(x):
        return x[0]

    scene = priorpad.load(LINE | {"beliefs": [RISES | {"guide": guide}]})
    assert remedied(scene, {"beliefs.0.enabled": False}).beliefs[0].guide is guide


def test_a_simulators_code_survives_an_edit_beside_it():
    def optimiser(objective, starts, rng):
        return starts

    own = {"simulator": {"function": shifted}, "inference": {"optimiser": optimiser, "seeds": 9}}
    changed = remedied(priorpad.load(simulator() | own), {"inference.seeds": None})
    assert changed.inference.seeds is None
    assert (changed.simulator.function, changed.inference.optimiser) == (shifted, optimiser)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"beliefs.2.enabled": False}, "no longer there"), ({"inference.draws": -1}, "inference.draws")],
)
def test_a_remedy_that_does_not_fit_is_refused(changes, message):
    with pytest.raises(priorpad.InputError, match=message):
        remedied(priorpad.load(LINE), changes)


def test_a_path_into_the_model_keeps_its_other_keys_and_a_scene_keeps_its_file(tmp_path):
    (tmp_path / "rows.csv").write_text("x,y\n0.1,1\n0.5,2\n0.9,4\n")
    own = {"network": {"hidden": [7], "wiggle": 1}, "data": {"file": str(tmp_path / "rows.csv")}}
    changed = remedied(priorpad.load(LINE | own), {"network.wiggle": "inferred"})
    assert (changed.model.hidden, changed.model.wiggle) == ((7,), "inferred") and changed.data.file
