"""A firm belief holds at any number of rows, and rows that disagree are said to contradict it."""

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.editing import edits
from priorpad.core.fitting.workers import firm_posterior
from priorpad.core.run import prepare
from tests.scenes import flat, formula, line, plane, rises

ROWS = 6_000


def table(*beliefs, y=lambda rows: rows.z + rows.a, binary=False):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({name: rng.normal(size=ROWS) for name in "zab"})
    rows["job"] = rng.choice(list("abcdefg"), ROWS)
    rows["z"] = 1.0 * (rows.z > 0) if binary else rows.z
    rows["y"] = y(rows) + rng.normal(0, 0.3, ROWS)
    return rows, {
        "inputs": [*"zab", "job"],
        "output": {"name": "y"},
        "data": {"rows": rows},
        "beliefs": beliefs,
    }


def mean_at(draws, rows, **held):
    return draws.predict(rows[:500].assign(**held)).mean()


@pytest.mark.long
def test_a_firm_invariance_on_a_large_table_removes_the_effect_and_is_contradicted():
    rows, scene = table(flat("z"))
    result = priorpad.run(scene)
    [belief] = result.summary["beliefs"]
    assert abs(mean_at(result.posterior, rows, z=0.5) - mean_at(result.posterior, rows, z=-0.5)) < 0.02
    assert mean_at(result.posterior, rows, a=1) - mean_at(result.posterior, rows, a=0) == pytest.approx(
        1, abs=0.1
    )
    assert (belief["holds"]["posterior"], belief["verdict"]) == (1, "contradicted")
    assert result.posterior.model is result.model and result.scene == priorpad.load(scene)


@pytest.mark.long
def test_the_cosine_at_a_stated_strength_is_outvoted_and_does_not_claim_to_hold():
    rows, scene = table(flat("z", strength=100_000))
    posterior = firm_posterior(prepare(scene | {"network": {}}), "map").finish()
    assert mean_at(posterior, rows, z=0.5) - mean_at(posterior, rows, z=-0.5) > 0.9
    assert posterior.holding[0] == 0 and not posterior.stiffened


@pytest.mark.long
def test_a_networks_best_fit_is_not_outvoted():
    rows, scene = table(flat("z"))
    posterior = firm_posterior(prepare(scene | {"network": {}}), "map").finish()
    assert abs(mean_at(posterior, rows, z=0.5) - mean_at(posterior, rows, z=-0.5)) < 0.02
    assert posterior.holding[0] == 1


@pytest.mark.long
@pytest.mark.parametrize(
    ("belief", "made", "forbidden"),
    [
        (rises("-z"), {}, lambda f: f(z=1) - f(z=0)),
        (flat("z"), {"binary": True}, lambda f: f(z=1) - f(z=0)),
        ({"type": "range", "high": 1}, {}, lambda f: f(z=2, a=2) - 1),
        (
            {"type": "same", "by": "job", "labels": ["a", "b"]},
            {"y": lambda rows: rows.z + rows.a + (rows.job == "a")},
            lambda f: f(job="a") - f(job="b"),
        ),
        (
            {"type": "concave", "along": "z"},
            {"y": lambda rows: rows.z**2 + rows.a},
            lambda f: (f(z=1) + f(z=-1)) / 2 - f(z=0),
        ),
    ],
)
def test_no_kind_is_outvoted(belief, made, forbidden):
    """The rows ask for an effect of 1 or more. What is left is under 1% of the output's range."""
    rows, scene = table(belief, **made)
    posterior = firm_posterior(prepare(scene), "hmc").finish()
    assert forbidden(lambda **held: mean_at(posterior, rows, **held)) < 0.01 * np.ptp(rows.y)
    assert posterior.converged and posterior.holding[0] >= 0.97


@pytest.mark.long
def test_precise_rows_do_not_outvote_a_belief_about_a_formula():
    x = np.linspace(0, 10, 2_000)
    rows = pd.DataFrame({"x": x, "y": x + np.random.default_rng(0).normal(0, 0.03, len(x))})
    model = formula("a + b*x", a=[-10, 10], b=[-3, 3])
    result = priorpad.run(line(rises("-x"), model=model, data={"rows": rows}, inference={"compare": False}))
    assert result.converged and result.posterior.parameters.b.max() < 0.01
    assert any(text.startswith("The data contradict belief 1") for text in result.warnings)


class Ridges:
    """One draw of slope · x + 3 sin(9y), whose cosine with x is small for any slope under 1."""

    def __init__(self, slope):
        self.slope = slope

    def values(self, points):
        return (self.slope * points[:, 0] + 3 * np.sin(9 * points[:, 1]))[None]


def test_steepness_elsewhere_does_not_hide_an_effect():
    level, rising = prepare(plane(flat("x"), rises("x"))).gauges
    assert [level.holds(Ridges(slope))[0] for slope in (0, 0.5)] == [True, False]
    assert [level.outvoted(Ridges(slope)) for slope in (0, 0.1)] == [False, True]
    assert [rising.holds(Ridges(slope))[0] for slope in (0.1, -0.1)] == [True, False]


def test_a_belief_is_firm_unless_it_has_a_strength_or_odds_of_its_own():
    scene = edits.self_contained(priorpad.load(line(rises(), rises(strength=1_000), rises(probability=0.8))))
    assert [belief.firm for belief in scene.beliefs] == [True, None, None]
    assert priorpad.load(scene.to_dict()) == scene
    gentle = edits.update_belief(scene, "b1", strength=30)
    assert not gentle.beliefs[0].firm and edits.update_belief(gentle, "b1", strength=1_000) == scene
    assert not edits.update_belief(scene, "b1", probability=0.9).beliefs[0].firm


def test_without_rows_a_direction_is_asked_of_each_label():
    inputs = [{"name": "x", "range": [0, 10]}, {"name": "g", "categories": list("abcdefghijkl")}]
    model = prepare(line(rises(), inputs=inputs, model=formula("b*x", b={"normal": [0, 1], "by": "g"})))
    slopes = np.ones((2, 12))
    slopes[1, 5] = -0.3
    assert model.gauges[0].holds(model.functions(slopes)).tolist() == [True, False]
