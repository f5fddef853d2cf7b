"""At default settings the draws visibly obey, whatever the units."""

import numpy as np
import pytest

import priorpad
from priorpad.core.loading import builtin_scenes
from tests.scenes import flat, line, plane, rises

YEARS = [1990, 2020]
MILLIONS = [2e6, 9e6]


def setback(curves):
    return (np.maximum.accumulate(curves, axis=1) - curves).max(axis=1)


@pytest.mark.parametrize("activation", ["tanh", "rbf", "softplus"])
@pytest.mark.parametrize(("across", "up"), [(YEARS, MILLIONS), ([0, 1e-6], [-1e-3, 0])])
@pytest.mark.long
def test_a_monotone_prior_rises_without_going_flat(activation, across, up):
    axes = {"inputs": [{"name": "x", "range": across}], "output": {"range": up}}
    result = priorpad.run(line(rises(), network={"activation": activation}, **axes))
    curves = result.prior.predict(np.linspace(*across, 300)) / np.ptp(up)
    assert result.summary["converged"]
    assert np.mean((setback(curves) < 0.01) & (curves[:, -1] - curves[:, 0] > 0.1)) >= 0.97
    shares = result.summary["beliefs"][0]["holds"]
    assert shares["prior"] == pytest.approx(np.mean(setback(curves) < 0.01), abs=0.01)
    free = result.free.predict(np.linspace(*across, 300)) / np.ptp(up)
    assert shares["prior_without_beliefs"] == pytest.approx(np.mean(setback(free) < 0.01), abs=0.01)


def test_a_drawn_curve_gives_its_stretches_and_not_its_height():
    result = priorpad.run(line(rises({"curve": [[0, 900], [3.5, 100], [6.5, 100], [10, 900]]})))
    falling, level, rising = (
        result.prior.predict(np.linspace(a, b, 80)) for a, b in [(0, 3.5), (3.5, 6.5), (6.5, 10)]
    )
    assert result.summary["converged"]
    assert (
        np.mean((setback(-falling) < 0.1) & (np.ptp(level, axis=1) < 0.2) & (setback(rising) < 0.1)) >= 0.97
    )
    assert min(np.median(np.ptp(falling, axis=1)), np.median(np.ptp(rising, axis=1))) > 0.5


@pytest.mark.parametrize(
    ("guide", "gradient", "activation"),
    [
        ("x + y/2e5", lambda u, v: (15 + 0 * u, 17.5 + 0 * v), "tanh"),
        ("x + y/2e5", lambda u, v: (15 + 0 * u, 17.5 + 0 * v), "rbf"),
        ("x + y/2e5", lambda u, v: (15 + 0 * u, 17.5 + 0 * v), "softplus"),
        ("(x - 2005) * (y - 5.5e6)", lambda u, v: (v, u), "tanh"),
    ],
)
@pytest.mark.long
def test_an_invariant_prior_has_a_small_cosine_without_going_flat(guide, gradient, activation):
    inputs = [{"name": "x", "range": YEARS}, {"name": "y", "range": MILLIONS}]
    result = priorpad.run(plane(flat(guide), inputs=inputs, network={"activation": activation}))
    u, v = np.random.default_rng(0).uniform(-1, 1, (2, 400))

    def f(u, v):
        return result.prior.predict(np.column_stack([2005 + 15 * u, 5.5e6 + 3.5e6 * v]))

    along_u = f(u + 0.01, v) - f(u - 0.01, v)
    along_v = f(u, v + 0.01) - f(u, v - 0.01)
    guide_u, guide_v = gradient(u, v)
    cosines = (
        (along_u * guide_u + along_v * guide_v) / np.hypot(along_u, along_v) / np.hypot(guide_u, guide_v)
    )
    assert result.summary["converged"]
    assert np.mean(cosines**2) < 0.08
    assert np.median(np.ptp(f(u, v), axis=1)) > 0.4


# A tenth of the simulator calls that format 1's methods took.
MOST_CALLS = {
    "flat-1d": 514_000,
    "gaussian-2d": 388_000,
    "ma2": 454_000,
    "ring": 453_000,
    "two-moons": 348_000,
    "gaussian-mixture": 342_000,
    "epidemic": 14_700,
    "gaussian-linear": 106_000,
    "gaussian-linear-uniform": 84_000,
    "exam-grade": 3_700_000,
    "slcp": 150_000_000,
}


@pytest.mark.parametrize("name", builtin_scenes())
@pytest.mark.long
def test_every_built_in_scene_converges_and_its_beliefs_hold(name):
    summary = priorpad.run(name).summary
    assert summary["converged"]
    assert summary["warnings"] == []
    assert any("nothing to optimise" in each["text"] for each in summary["findings"]) == (name == "epidemic")
    if name in MOST_CALLS:
        assert summary["ess"] >= 1_000 and summary["simulator_calls"] <= MOST_CALLS[name]
    for belief in summary["beliefs"]:
        if belief.get("probability"):
            assert belief["holds"]["prior"] == pytest.approx(belief["probability"], abs=0.05)
            continue
        shares = [belief["holds"].get(name) for name in ("prior", "posterior")]
        assert min(share for share in shares if share is not None) >= 0.97


@pytest.mark.long
def test_a_guide_that_cannot_be_followed_is_reported():
    warnings = priorpad.run(plane(flat("sin(9 * x) * sin(9 * y)"))).summary["warnings"]
    assert any(text.startswith("Belief 1 makes the draws go flat") for text in warnings)


@pytest.mark.long
def test_a_belief_that_the_data_contradict_is_reported():
    scene = priorpad.load("cars").to_dict() | {"beliefs": [rises("-speed")]}
    assert any("data contradict belief 1" in text for text in priorpad.run(scene).summary["warnings"])
