"""Pushes, learned guides, guides from Python, and regions over the data."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import priorpad
from priorpad.core.run import prepare
from tests.scenes import flat, line, plane, rises


@pytest.mark.parametrize("guide", ["x + 2y", "x*y", "y + x^3", "-(x - 0.1)^2 - y^2"])
def test_a_push_reaches_the_guides_best_within_the_ball_and_the_ranges(guide):
    model = prepare(plane(rises(guide, form="push", epsilon=0.35)))
    start, end = model.gauges[0].moves
    ticks = np.linspace(-0.35, 0.35, 71)
    ball = np.array([(a, b) for a in ticks for b in ticks if np.hypot(a, b) <= 0.35])
    best = [model.space.evaluate(guide, np.clip(point + ball, -1, 1)).max() for point in start]
    assert np.abs(end).max() <= 1 + 1e-12 and np.linalg.norm(end - start, axis=1).max() <= 0.35 + 1e-9
    assert np.mean(model.space.evaluate(guide, end) > np.array(best) - 0.01) > 0.97


def test_a_hint_is_one_straight_step():
    start, end = prepare(line(rises("-x^3", form="hint", epsilon=0.2))).gauges[0].moves
    np.testing.assert_allclose(end - start, -1)


def test_the_push_penalty_matches_its_formula():
    beliefs = (
        rises("x", region="data", form="push", strength=30),
        flat("-y", region="data", form="hint", strength=7),
    )
    x = np.random.default_rng(0).uniform(-1, 1, (70, 2))
    model = prepare(plane(*beliefs, network={}, data={"rows": [{"x": a, "y": b, "z": 0} for a, b in x]}))
    position = np.random.default_rng(1).normal(size=model.architecture.size).astype(np.float32)

    def effects(moved):
        return (
            model.functions(position[None]).predict(moved)[0] - model.functions(position[None]).predict(x)[0]
        )

    pushed = np.minimum(x + np.array([0.15, 0]), 1)
    penalty = 30 * np.mean(np.minimum(effects(pushed), 0) ** 2) + 7 * np.mean(effects(x - [0, 0.15]) ** 2)
    target = model.target(beliefs=True, data=False)
    value = jax.jit(target.density)(position, target.arguments, 0.0)[0]
    assert -value - position @ position / 2 == pytest.approx(penalty, abs=1e-4) and penalty > 0.01


@pytest.mark.parametrize("belief", [rises(span=[2, 8], form="push"), flat(span=[2, 8], form="push")])
def test_a_push_belief_visibly_holds_at_its_default_strength(belief):
    summary = priorpad.run(line(belief)).summary
    assert summary["converged"]
    shares = summary["beliefs"][0]["holds"]
    assert shares["prior"] >= 0.97 and shares["prior_without_beliefs"] < 0.3


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3_000, 3)) * [1, 50, 0.1], columns=list("abc"))
    frame["side"] = np.where(frame.a - frame.b / 100 + rng.logistic(size=3_000) > 0, "up", "down")
    frame["level"] = 3 * frame.a + 20 * frame.c + rng.normal(size=3_000)
    return frame.assign(y=np.where(frame.index < 100, np.nan, frame.a))


def table(frame, belief):
    return prepare(
        {"inputs": list("abc"), "output": {"name": "y"}, "data": {"rows": frame}, "beliefs": [belief]}
    )


@pytest.mark.parametrize(
    ("column", "learner"), [("side", LogisticRegression(C=1e9, tol=1e-9)), ("level", LinearRegression())]
)
def test_a_learned_guide_points_as_an_independent_fit_does(frame, column, learner):
    model = table(frame, flat({"learned": column}))
    learner.fit(x := frame[list("abc")][100:], y := frame[column][100:])
    slopes = learner.coef_.ravel() * model.units.inputs.half_width
    assert model.gauges[0].demand.directions[0] @ slopes / np.linalg.norm(slopes) > 0.9999
    assert list(model.fields[0].facts.values())[1] == pytest.approx(learner.score(x, y), abs=0.002)


def test_an_input_is_learned_from_the_other_inputs(frame):
    direction = (
        table(frame.assign(c=frame.c + frame.a), rises({"learned": "c"})).gauges[0].demand.directions[0]
    )
    assert direction[0] > 0.99 and direction[2] == 0


def test_a_jax_function_guides_as_its_formula_does(frame):
    def bowl(x):
        return jnp.sin(x[0]) + x[1] * x[2]

    by_function, by_formula = (table(frame, rises(guide)) for guide in (bowl, "sin(a) + b*c"))
    np.testing.assert_allclose(
        by_function.gauges[0].demand.directions, by_formula.gauges[0].demand.directions, atol=1e-6
    )
    assert by_function.scene.to_dict()["beliefs"][0]["guide"] == {"function": "bowl"}


@pytest.mark.parametrize(
    ("region", "query"),
    [
        (None, "y == y"),
        ("unlabelled", "y != y"),
        ({"data": "`side=up` and level > 0"}, "y == y and side == 'up' and level > 0"),
    ],
)
def test_a_region_can_be_some_rows(frame, region, query):
    model = table(frame, rises("a", region=region))
    found = model.space.scaling.to_user(model.fields[0].area.rows)
    np.testing.assert_allclose(found, frame.query(query)[list("abc")], atol=1e-9)
    assert model.data.dropped == (0 if region == "unlabelled" else 100)


def test_opposed_beliefs_on_a_table_are_pointed_out(frame):
    scene = table(frame, rises("a")).scene.to_dict() | {"beliefs": [rises("a"), rises("b"), rises("-a^3")]}
    assert [each.text[:26] for each in prepare(scene).conflicts] == ["Beliefs 1 and 3 contradict"]
