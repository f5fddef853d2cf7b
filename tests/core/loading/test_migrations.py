import pytest

import priorpad
from tests.scenes import builtin, formula, line, rises, rows

SAVED = {"method": "romc", "samples_per_region": 50, "starts": 8, "compare": []}
PAIRS = rows((1, 2), (4, 6))


def test_format_1_keeps_the_prior_of_its_noise():
    old = priorpad.load(line(data=PAIRS, priorpad=1))
    assert (old.priorpad, old.output.noise_prior) == (2, "range")
    assert (old.output.noise_varies, old.output.heavy_tails, old.output.overdispersed) == (False, False, None)
    assert priorpad.load(old.to_dict()) == old


def test_format_1_keeps_its_plain_counts():
    scene = line(data=PAIRS, output={"name": "y", "type": "count"})
    old, new = (priorpad.load(scene | {"priorpad": version}).output for version in (1, 2))
    assert (old.overdispersed, old.heavy_tails, new.overdispersed) == (False, None, None)


@pytest.mark.parametrize(
    "scene",
    [
        line(data=PAIRS),
        line(data=PAIRS, priorpad=2),
        line(priorpad=1),
        line(data=PAIRS, priorpad=1, output={"name": "y", "noise": 1}),
        line(data=PAIRS, priorpad=1, output={"name": "y", "type": "count"}),
    ],
)
def test_other_scenes_get_the_present_prior(scene):
    assert priorpad.load(scene).output.noise_prior is None


def test_format_1_keeps_its_beliefs_and_its_log_odds():
    model = formula("1 / (1 + exp(-a * x))", a=[0, 1])
    scene = line(rises(), model=model, output={"name": "y", "type": "classification"})
    old, new = (priorpad.load(scene | {"priorpad": version}) for version in (1, 2))
    assert (old.model.gives, bool(old.beliefs[0].firm), old.beliefs[0].strength) == ("log-odds", False, 1_000)
    assert (new.model.gives, new.beliefs[0].firm) == ("chance", True)


@pytest.mark.parametrize("others", [{}, SAVED])
def test_a_simulators_scale_is_the_stated_one_or_the_default_whatever_its_other_keys(others):
    assert priorpad.load(builtin("ma2", **others) | {"priorpad": 1}).inference.scale == "auto"
    assert priorpad.load(builtin("ma2", scale="none", **others) | {"priorpad": 1}).inference.scale == "none"


@pytest.mark.parametrize("wrong", [{"output": 3}, {"beliefs": 3}, {"beliefs": [3]}, {"priorpad": True}])
def test_a_mistake_in_an_old_scene_is_named(wrong):
    with pytest.raises(priorpad.InputError, match=f"^{next(iter(wrong))}"):
        priorpad.load(line(data=PAIRS, priorpad=1) | wrong)
