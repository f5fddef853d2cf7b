"""The warped axes: which inputs get one, and that beliefs keep their meaning on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.beliefs.kind import Subject
from priorpad.core.compact.linear import linear_prior
from priorpad.core.likelihoods.measurement import log_scale_basis
from priorpad.core.run import prepare

DOSES = [0, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000]
RISES = {"type": "monotone", "guide": "x"}
rng = np.random.default_rng(0)


def model_of(x, *beliefs, axis=None, z=None, **parts):
    rows = pd.DataFrame({"x": x, "y": np.linspace(0, 1, len(x))} | ({} if z is None else {"z": z}))
    inputs = [{"name": "x"} | (axis or {}), *([] if z is None else ["z"])]
    scene = {"inputs": inputs, "output": {"name": "y", "range": [-1, 1]}, "network": {}, "beliefs": beliefs}
    return prepare(scene | {"data": {"rows": rows}} | parts)


@dataclass
class Known:
    """One draw, given as a function of the columns."""

    function: object

    def __len__(self):
        return 1

    def values(self, features):
        return self.function(*features.T)[None]


def cost(model, function):
    """The first belief's penalty, with the gradient by central differences in the model's units."""

    def value(x):
        return function(*model.units.inputs.to_user(x.T).T)

    def gradient(x):
        return np.array([value(x + h[:, None]) - value(x - h[:, None]) for h in 1e-5 * np.eye(len(x))]) / 2e-5

    clause, inputs = model.clauses[0], len(model.scene.features)
    f = Subject(np, value, gradient, inputs, model.scene.smoothing, np.zeros(1))
    return clause.cost(clause.rows.T[:inputs], clause.rows.T[inputs:], f)


@pytest.mark.parametrize(
    ("x", "axis"),
    [
        (DOSES, None),
        (-np.array(DOSES), None),
        ([0, 5, 10, 25, 50, 100, 200, 400], None),
        ([0.02, 0.06, 0.11, 0.22, 0.56, 1.1], None),
        (rng.lognormal(size=5_000), None),
        ([*rng.uniform(size=40), 200], None),
        (rng.uniform(4, 5, 60), {"range": [0, 10]}),
    ],
)
def test_crowded_values_are_spread_out(x, axis):
    units = model_of(x, axis=axis).units
    even = np.linspace(-1, 1, len(x))
    before, after = (
        np.abs(each.to_scaled(np.sort(x)) - even).mean() for each in (units.ranges, units.inputs)
    )
    assert after < before / 2
    np.testing.assert_allclose(units.inputs.to_user(units.inputs.to_scaled(np.c_[x]))[:, 0], x, atol=1e-9)
    assert units.warp.forward([[-1], [1]]).tolist() == [[-1], [1]]


@pytest.mark.parametrize(
    ("x", "axis"),
    [
        (np.arange(5), None),
        (rng.uniform(size=30), None),
        (rng.normal(size=20_000), None),
        ([0, 1, 10, 1000] * 9, None),
        ([0] * 90 + list(range(10)), None),
        (DOSES[1:], {"scale": "log"}),
    ],
)
def test_other_inputs_are_left_as_they_are(x, axis):
    units = model_of(x, axis=axis).units
    assert units.inputs is units.ranges and not units.warp.bends


def test_a_cycle_is_not_warped():
    assert not model_of(DOSES, axis={"period": 1000}, smooth={}, network=None).units.warp.bends


@pytest.mark.parametrize(
    "parts",
    [
        {"network": {"warp": False}},
        {"network": {"hidden": []}},
        {"network": {"units": "raw"}},
        {"network": {"weight_sd": 10}},
        {"priorpad": 1},
        {"priorpad": 1, "network": None},
    ],
)
def test_a_line_the_papers_network_and_a_scene_of_format_1_have_no_warp(parts):
    assert not model_of(DOSES, **parts).units.warp.bends


@pytest.mark.parametrize(("prior", "moves"), [(None, True), ("range", False)])
def test_the_noise_of_a_formula_can_vary_among_the_low_doses(prior, moves):
    formula = {"formula": "a * x", "parameters": [{"name": "a", "range": [0, 1]}]}
    model = model_of(DOSES, model=formula, output={"name": "y", "noise_varies": True, "noise_prior": prior})
    low, high = log_scale_basis(model.scene, model.likelihood.warp, np.array([[0], [3.0]]))
    assert not model.units.warp.bends and (np.linalg.norm(high - low) > 0.5) == moves


def test_hidden_rows_bend_nothing():
    rows = pd.DataFrame({"x": DOSES, "y": 0.0})
    assert not model_of(DOSES, data={"rows": rows, "hidden": True}).units.warp.bends


@pytest.mark.parametrize("units", ["scaled", "standard"])
def test_gradients_are_by_the_users_inputs(units):
    model = model_of(DOSES, z=np.arange(10), network={"units": units})
    functions = model.functions(model.free_positions(np.random.default_rng(0), 4))
    x = np.array([[0.5, 2], [400, 7]])
    h = x * [0.01, 0]
    by_differences = (functions.values(x + h) - functions.values(x - h)) / (2 * h[:, 0])
    np.testing.assert_allclose(functions.gradient(x)[..., 0] * x[:, 0], by_differences * x[:, 0], atol=1e-3)
    np.testing.assert_allclose(
        model.units.from_scaled(model.units.ranges.to_scaled(x)), model.units.inputs.to_scaled(x)
    )


def dip(x):
    """Between the doses 0.3 and 1, of 1,000."""
    return -0.3 * np.exp(-((np.log(np.maximum(x, 1e-9) / 0.55) / 0.4) ** 2))


def line(x, z=0):
    return x / 2000 + z / 100


@pytest.mark.parametrize("z", [None, rng.permutation(10)], ids=["one input", "two"])
@pytest.mark.parametrize(
    "belief",
    [
        RISES | {"form": "cosine"},
        RISES | {"form": "slope"},
        RISES | {"form": "push"},
        RISES | {"axes": ["x"], "guide": {"curve": [[0, 0], [1000, 1]]}},
        {"type": "convex", "along": "x"},
        {"type": "concave", "along": "x"},
        {"type": "range", "low": -0.1},
    ],
    ids=lambda belief: " ".join(map(str, belief.values())),
)
def test_a_dip_in_the_crowded_end_is_penalised_and_seen(belief, z):
    model = model_of(DOSES, belief, z=z)

    def dipped(x, z=0):
        return line(x, z) + dip(x)

    assert cost(model, line) < 1e-6 and cost(model, dipped) > 10
    assert [model.gauges[0].holds(Known(each))[0] for each in (line, dipped)] == [True, False]


def test_a_bend_is_that_on_the_screen():
    def root(x):  # convex on the warped axis
        return np.sqrt(x / 1000)

    convex, concave = (model_of(DOSES, {"type": kind}) for kind in ("convex", "concave"))
    assert cost(concave, root) == 0 and concave.gauges[0].holds(Known(root))
    assert cost(convex, root) > 100 and not convex.gauges[0].holds(Known(root))


@pytest.mark.parametrize("form", ["cosine", "slope"])
def test_a_slanted_guide_points_as_on_the_screen(form):
    belief = {"type": "invariant", "guide": "x / 1000 + z / 9", "form": form}
    model = model_of(DOSES, belief, z=rng.permutation(10))

    def across(x, z):
        return x / 1000 - z / 9

    assert cost(model, across) < 1e-4 and model.gauges[0].holds(Known(across))
    assert cost(model, line) > 10


def test_a_fine_model_gets_a_bend_at_every_point_of_a_long_run():
    model = model_of(np.arange(10), {"type": "convex"}, network={"wiggle": 5})
    rows = model.clauses[0].rows
    assert len(np.unique(rows[rows[:, 1] != 0, 0])) == model.units.refined(32) - 2 > 64
    assert not rows[::64, 1].any() and not rows[63::64, 1].any()


def test_intervals_at_two_low_doses_do_not_conflict():
    first, second = (
        {"type": "interval", "at": {"x": x}, "low": low, "high": low + 0.2, "probability": 0.9}
        for x, low in [(0, -0.5), (0.02, 0.5)]
    )
    assert not model_of(DOSES, first, second).conflicts


@pytest.mark.long
def test_a_network_finds_a_low_ed50_among_half_log_doses_and_its_spline_follows():
    x = np.repeat(DOSES, 8)  # enough rows to be condensed
    y = 100 * x / (2 + x) + np.random.default_rng(0).normal(0, 5, len(x))
    scene = {"inputs": ["x"], "output": {"name": "y"}, "network": {}, "beliefs": [RISES]}
    result = priorpad.run(scene | {"data": {"rows": pd.DataFrame({"x": x, "y": y})}})
    found = result.ask("x where y is 50")["posterior"]["quantiles"]
    assert result.converged and not result.warnings
    assert 1.4 < found["5%"] < 2.2 and 1.8 < found["95%"] < 2.8

    spline = linear_prior(result.prior)[0]
    curves = spline.curves(spline.latents(np.random.default_rng(0).normal(size=(2_000, spline.size))))
    places = np.array([[0.1], [3], [100]])
    rises = [np.diff(each.values(places)) for each in (curves, result.prior.functions)]
    np.testing.assert_allclose(*(np.median(each, axis=0) for each in rises), rtol=0.25)
    exported = {}
    exec(priorpad.export(result, "numpyro"), exported)
    z = np.ones(spline.size)
    own = exported["function_of"](z, **exported["PRIORS"][None])(places)
    np.testing.assert_allclose(own, spline.curves(spline.latents(z[None])).values(places)[0], atol=0.01)
