"""Simulators as lines of text."""

import numpy as np
import pytest

import priorpad
from priorpad.core.editing import edits, simulator_text
from priorpad.core.editing.belief_text import region_text
from priorpad.core.loading.resolve_simulator import observed_table
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS
from tests.scenes import simulator


@pytest.mark.parametrize("name", ["flat-1d", "ma2", "ring", "exam-grade"])
def test_a_simulator_survives_being_written_as_text(name):
    scene = priorpad.load(name)
    texts = simulator_text.texts(scene)
    again = edits.change(scene, **simulator_text.read(scene, texts))
    assert (again.simulator, again.parameters) == (scene.simulator, scene.parameters)
    assert simulator_text.texts(again) == texts


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("parameters", "a uniform", "like a ~ uniform"),
        ("parameters", "a ~ normal(0, wide)", "'wide' is not a number"),
        ("noise", "u ~ normal\nu ~ uniform", "used twice"),
        ("observed", " ", "cannot be empty"),
    ],
)
def test_text_that_cannot_be_read_is_refused(part, text, message):
    scene = priorpad.load("ring")
    with pytest.raises(priorpad.InputError, match=message):
        simulator_text.read(scene, simulator_text.texts(scene) | {part: text})


def test_new_formulas_drop_an_examples_words_and_epsilon_but_not_the_users_own_title():
    scene = edits.change(priorpad.load("flat-1d"), title="My trial", inference={"epsilon": 0.5})
    typed = simulator_text.texts(scene) | {"region": "theta > 0"}
    same = simulator_text.retyped(scene, typed)
    assert scene.note and (same.title, same.note, same.inference.epsilon) == ("My trial", scene.note, 0.5)
    new = simulator_text.retyped(scene, typed | {"outputs": "y = 100 * (theta + u)"})
    assert (new.title, new.note, new.inference.epsilon) == ("My trial", None, None)
    assert new.prior_region.box["theta"][0] == 0


def retyped(scene, **typed):
    shown = simulator_text.texts(scene) | {"region": region_text(scene.prior_region)}
    return simulator_text.retyped(scene, shown | typed)


@pytest.mark.parametrize(
    ("text", "mean"),
    [
        ("Uniform(-2, 4)", 1),
        ("Normal(3,0.5)", 3),
        ("gamma(2, 1)", 2),
        ("Gamma(2,4)", 0.5),
        ("gamma(2, 0, 4)", 8),
        ("poisson(3)", 3),
        ("beta(2, 6)", 0.25),
        ("exponential(4)", 0.25),
        ("lognormal(1, 0.5)", np.exp(1.125)),
        ("binomial(10, 0.3)", 3),
        ("inv_gamma(5, 2)", 0.5),
        ("student_t(9, 2, 1)", 2),
    ],
)
def test_a_prior_is_read_as_it_is_usually_written(text, mean):
    scene = retyped(priorpad.load(simulator("a + u")), parameters=f"a ~ {text}", noise="u ~ Normal(0, 1)")
    drawn = prepare(scene).from_prior(np.random.default_rng(0), 2_000)
    assert drawn.mean() == pytest.approx(mean, abs=SIGMAS * drawn.std() / np.sqrt(len(drawn)))
    assert retyped(scene).parameters == scene.parameters


@pytest.mark.parametrize(
    ("outputs", "text", "rows"),
    [
        (["a + u"], "1.5\n2.5\n\n3", [[1.5], [2.5], [3]]),
        (["a + u"], "1.5, 2.5,\n3", [[1.5], [2.5], [3]]),
        (["a + u", "a + w"], "1.5\n2.5", [[1.5, 2.5]]),
        (["a + u", "a + w"], "[[1, 2],\n [3, 4]]", [[1, 2], [3, 4]]),
    ],
)
def test_observations_may_run_over_several_lines(outputs, text, rows):
    scene = retyped(priorpad.load(simulator(*outputs, observed=[0] * len(outputs))), observed=text)
    assert observed_table(scene)[1].tolist() == rows


def test_a_decimal_comma_is_not_taken_for_two_observations():
    with pytest.raises(priorpad.InputError, match="one value or two"):
        retyped(priorpad.load(simulator("a + u")), observed="1,5")


def test_another_simulator_inherits_nothing_and_a_changed_one_keeps_all():
    lasso = {"polygon": [[0, 0], [1, 0], [0, 1]]}
    scene = edits.change(priorpad.load("ring"), title="Mine", prior_region=lasso, expectations=["a > 0"])
    changed = retyped(scene, outputs="y = a + b + 0.2u")
    assert (changed.title, changed.prior_region, changed.expectations) == (
        "Mine",
        scene.prior_region,
        ("a > 0",),
    )
    new = {
        "parameters": "a ~ uniform(5, 9)\nk ~ normal(0, 1)",
        "noise": "u ~ normal",
        "outputs": "z = a*k + u",
    }
    for last in (scene, priorpad.load("exam-grade")):
        other = retyped(last, **new, inputs="", latents="", observed="1")
        assert not (other.title or other.note or other.prior_region or other.beliefs or other.expectations)
    assert retyped(scene, **new, region="k > 0").prior_region.box["k"][0] == 0
