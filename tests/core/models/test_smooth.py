"""The smooth model against closed forms, importance sampling and the plain density, and on hard shapes."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

import priorpad
from priorpad.core.fitting.linear import rows as linear_rows
from priorpad.core.fitting.linear.of_a_model import distribution_of
from priorpad.core.fitting.tempering import penalties
from priorpad.core.fitting.workers import worker
from priorpad.core.inference.diagnostics import diagnose, normal_scores
from priorpad.core.inference.thinning import balanced, thinned
from priorpad.core.models.smooth.wavelets import principal, ramps, wavelets
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS, chain_mean, weighted_mean, z_scores
from tests.scenes import flat, interval, line, rises, rows

PLAIN = {"noise_varies": False, "heavy_tails": False}
PLACES = np.array([[0.0], [3], [6.5], [10]])
FEW = rows((1, 3), (3, 5), (4, 4.5), (7, 5.5), (9, 7.5))
HALF_LOG_DOSES = np.repeat([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000], 3)


def table(columns, *beliefs, output=PLAIN, **more):
    inputs = [name for name in columns if name not in ("y", "n")]
    data = {"rows": pd.DataFrame(columns)}
    return {
        "inputs": inputs,
        "output": {"name": "y", **output},
        "data": data,
        "beliefs": list(beliefs),
    } | more


def drawn(scene, name="posterior", draws=4_000):
    model = prepare(scene | {"inference": {"draws": draws}})
    found = worker(model, name, "hmc").finish()
    assert found.converged
    return model, found


def moments(values):
    return np.column_stack([values, (values - 5) ** 2])


def test_wavelets_are_orthonormal_and_nested():
    u = (np.arange(20_000) + 0.5) / 10_000 - 1
    fine = np.column_stack([np.ones(len(u)), wavelets(32).at(u)])
    np.testing.assert_allclose(fine.T @ fine / len(u), np.eye(35), atol=1e-4)
    np.testing.assert_allclose(fine[:, 1:11], wavelets(8).at(u), atol=1e-9)


def test_principal_components_keep_the_ramps_covariance_and_are_orthogonal_over_the_rows():
    rng = np.random.default_rng(0)
    at_rows = rng.uniform(-1, 1, 200)
    scales = np.exp(rng.normal(size=len(ramps(16).levels) - 1))
    splines, sizes = principal(16, scales, at_rows)
    before = ramps(16).at(at_rows)[:, 1:] * scales
    before -= before.mean(axis=0)
    after = splines.at(at_rows)[:, 1:] * sizes
    np.testing.assert_allclose(after @ after.T, before @ before.T, atol=1e-8)
    np.testing.assert_allclose(np.corrcoef(after.T), np.eye(len(sizes)), atol=1e-3)


@pytest.mark.parametrize("noise", [0.7, None])
def test_the_posterior_is_the_conjugate_one_averaged_over_the_scales(noise):
    """Given θ and σ all is Gaussian, so only those few are integrated, by draws of their prior."""
    model, found = drawn(line(data=FEW, output={"name": "y", "range": [0, 10], "noise": noise, **PLAIN}))
    basis = model.family.basis
    rng = np.random.default_rng(0)
    count = 40_000
    variances = 1 / basis.prior.precisions(np, rng.standard_normal((count, len(basis.prior.loadings))))
    shape, scale = model.likelihood.prior
    squares = np.full(count, (noise / 5) ** 2) if noise else scale**2 / rng.gamma(shape, size=count)
    at_rows, at_places = (basis.design(model.units.inputs.to_scaled(x)) for x in (model.data.x, PLACES))
    y = model.data.y / 5 - 1
    covariances = np.einsum("ik,sk,jk->sij", at_rows, variances, at_rows, optimize=True)
    covariances += squares[:, None, None] * np.eye(len(y))
    across = np.einsum("pk,sk,ik->spi", at_places, variances, at_rows, optimize=True)
    inverses = np.linalg.inv(covariances)
    log_weights = -(inverses @ y @ y + np.linalg.slogdet(covariances)[1]) / 2
    means = np.matvec(across, inverses @ y)
    spreads = variances @ at_places.T**2 - np.sum(across @ inverses * across, axis=2)
    exact = np.column_stack([5 + 5 * means, 25 * (means**2 + spreads)])
    truth = weighted_mean(exact, np.exp(log_weights - log_weights.max()))
    assert z_scores(chain_mean(moments(found.predict(PLACES)), 8), truth).max() < SIGMAS


def by_importance(model, tilts=None, *, data=True, count=500_000):
    """From the free prior, with the plain density's penalty and SciPy's likelihood."""
    positions = np.random.default_rng(1).standard_normal((count, model.architecture.size))
    functions = model.functions(positions)
    log_weights = np.zeros(count)
    if data:
        log_weights = stats.norm.logpdf(model.data.y, functions.values(model.data.x), 1.5).sum(axis=1)
    kept = log_weights > log_weights.max() - 12
    log_weights = log_weights[kept] - penalties(model, positions[kept], tilts)
    weights = np.exp(log_weights - logsumexp(log_weights))
    assert 1 / np.sum(weights**2) > 300
    return weighted_mean(moments(functions.chosen(kept).values(PLACES)), weights)


BELIEFS = {
    "rises": [rises()],
    "bend and range": [{"type": "concave", "strength": 3}, {"type": "range", "high": 6.5, "strength": 1_000}],
    "flat span": [flat(span=[6, 10], strength=100)],
}


@pytest.mark.parametrize(
    "name", ["rises", *(pytest.param(each, marks=pytest.mark.long) for each in list(BELIEFS)[1:])]
)
def test_beliefs_and_rows_agree_with_importance_sampling(name):
    output = {"name": "y", "range": [0, 10], "noise": 1.5, **PLAIN}
    model, found = drawn(line(*BELIEFS[name], data=FEW, output=output))
    assert z_scores(chain_mean(moments(found.predict(PLACES)), 8), by_importance(model)).max() < SIGMAS


@pytest.mark.parametrize(
    ("beliefs", "method"),
    [([rises()], "exact"), pytest.param([rises(), interval(5, 4, 7, 0.8)], "hmc", marks=pytest.mark.long)],
)
def test_the_prior_agrees_with_importance_sampling(beliefs, method):
    model, found = drawn(line(*beliefs, smooth={}), "prior")
    assert found.method == method
    truth = by_importance(model, found.tilts, data=False, count=40_000)
    assert z_scores(chain_mean(moments(found.predict(PLACES)), 8), truth).max() < SIGMAS


def varied_scenes():
    rng = np.random.default_rng(0)
    x, z = rng.uniform(0, 10, (2, 60))
    group = rng.choice(list("abc"), 60)
    y = np.sin(x) + rng.normal(0, 0.3, 60)
    order = {"type": "order", "by": "group", "labels": ["a", "b"]}
    both = {"noise_varies": True, "heavy_tails": True}
    shares = {"type": "proportion", "trials": "n", "overdispersed": True}
    return {
        "two inputs": table({"x": x, "z": z, "y": y}, rises("x + z"), flat("z"), output=both),
        "groups": table(
            {"x": np.exp(x), "group": group, "y": rng.poisson(5, 60)}, order, output={"type": "count"}
        ),
        "odds": table(
            {"x": x, "n": np.full(60, 20), "y": rng.binomial(20, expit(y))},
            interval(3, 0.2, 0.6, 0.8),
            rises(probability=0.7),
            output=shares,
        ),
        "period": table(
            {"x": x, "y": y > 0}, output={"type": "classification"}, inputs=[{"name": "x", "period": 6.3}]
        ),
    }


@pytest.mark.long
@pytest.mark.parametrize("name", varied_scenes())
def test_the_centred_density_is_the_plain_one_times_its_jacobian(name):
    model = prepare(varied_scenes()[name])
    rng = np.random.default_rng(0)
    distribution = distribution_of(model, beliefs=True, data=True)
    starts = distribution.starts(model.family.approximation, rng)
    target = distribution.target(starts)
    change = target.reparameterise(target)
    coordinates = change.to_coordinates(starts[:4], rng)
    np.testing.assert_allclose(change.to_positions(coordinates), starts[:4], atol=1e-6)
    coordinates += 0.3 * rng.standard_normal(coordinates.shape)
    coordinates[:, -1] = 0  # the likelihood's auxiliary variable, which none of these uses
    positions = change.to_positions(coordinates)
    plain = model.target(beliefs=True, data=True)
    with jax.enable_x64(True):
        centred = jax.jit(lambda each: target.density(each, target.arguments, np.float64(0)))
        usual = jax.jit(lambda each: plain.density(each, plain.arguments, np.float64(0))[0])
        gaps = []
        for here, position in zip(coordinates, positions, strict=True):
            steps = 1e-5 * np.eye(len(here))
            jacobian = (change.to_positions(here + steps) - change.to_positions(here - steps)) / 2e-5
            used = np.abs(jacobian).sum(axis=1) > 1e-9  # the others only pad, and are standard normal
            own = centred(here)[0] + here[~used] @ here[~used] / 2
            gaps.append(own - np.linalg.slogdet(jacobian[used])[1] - usual(position))
        direction = 1e-3 * rng.standard_normal(len(here))
        rise = (centred(here + direction)[0] - centred(here - direction)[0]) / 2
        assert float(rise) == pytest.approx(float(centred(here)[1] @ direction), rel=0.02, abs=2e-3)
    assert np.ptp(gaps) < 0.02


@pytest.mark.long
def test_a_surrogate_for_many_rows_leaves_the_posterior_as_it_is(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 300)
    scene = table({"x": x, "y": rng.random(300) < expit(x / 2 - 4)}, output={"type": "classification"})
    exact = chain_mean(moments(drawn(scene)[1].predict(PLACES)), 8)
    monkeypatch.setattr(linear_rows, "_EXACT_ROWS", 100)
    monkeypatch.setattr(linear_rows, "_KEPT_ROWS", 30)
    model, found = drawn(scene)
    assert distribution_of(model, beliefs=False, data=True).rows.rest
    assert z_scores(chain_mean(moments(found.predict(PLACES)), 8), exact).max() < SIGMAS


@pytest.mark.parametrize("ed50", [2, 60])
def test_half_log_doses_give_their_ed50_with_a_rise(ed50):
    y = 100 * HALF_LOG_DOSES / (ed50 + HALF_LOG_DOSES) + np.random.default_rng(ed50).normal(0, 4, 36)
    result = priorpad.run(table({"x": HALF_LOG_DOSES, "y": y}, rises(), output={}))
    assert result.summary["model"] == "smooth" and result.converged and not result.warnings
    assert result.ask("x where y is 50")["posterior"]["quantiles"]["50%"] == pytest.approx(ed50, rel=0.3)


def covered(scene, x, truth):
    found = worker(prepare(scene | {"inference": {"draws": 240, "max_iterations": 30}}), "posterior", "hmc")
    low, high = np.quantile(found.finish().predict(x), [0.05, 0.95], axis=0)
    return np.mean((low <= truth) & (truth <= high))


def friedman(x):
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


@pytest.mark.long
@pytest.mark.parametrize(
    ("truth", "shape", "noise"),
    [(lambda x: np.sin(40 * np.pi * x[:, 0]), (300, 1), 0.3), (friedman, (1_000, 10), 1)],
    ids=["twenty cycles", "Friedman"],
)
def test_the_band_holds_a_truth_that_needs_more_than_the_usual_terms(truth, shape, noise):
    shares = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x = rng.random(shape)
        columns = {f"x{index}": each for index, each in enumerate(x.T)}
        shares.append(covered(table(columns | {"y": truth(x) + rng.normal(0, noise, len(x))}), x, truth(x)))
    assert 0.8 < np.mean(shares) < 0.97


def test_noise_asks_for_no_finer_terms_and_a_ripple_does():
    rng = np.random.default_rng(0)
    x, z = rng.random((2, 600))

    def finest(y):
        return {
            axis.feature: count
            for axis, count in prepare(table({"x": x, "z": z, "y": y})).family.basis.intervals.items()
        }

    assert max(finest(x + z + x * rng.standard_t(3, 600)).values()) <= 16
    found = finest(x + np.sin(100 * z) + rng.normal(0, 0.1, 600))
    assert found[0] <= 16 and found[1] >= 64


@pytest.mark.long
def test_the_overshoot_beside_a_jump_contradicts_no_rise_but_a_later_fall_does():
    rng = np.random.default_rng(0)
    x = np.append(rng.random(98), [0.498, 0.502])
    noise = rng.normal(0, 1, 100)
    for fall, contradicted in ((0, False), (4, True)):
        result = priorpad.run(table({"x": x, "y": 10 * (x > 0.5) - fall * (x > 0.8) + noise}, rises()))
        assert (result.verdicts[0].name == "contradicted") == contradicted


@pytest.mark.long
def test_an_oblique_invariance_sharpens_a_wave_that_obeys_it():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (40, 2))
    truth = np.sin(2 * (x[:, 0] - x[:, 1]))
    columns = {"a": x[:, 0], "b": x[:, 1], "y": truth + rng.normal(0, 0.1, 40)}
    result = priorpad.run(table(columns, {"type": "invariant", "guide": "a + b"}))
    with_it, without = (
        np.std(d.predict(x).mean(axis=0) - truth) for d in (result.posterior, result.data_alone)
    )
    assert result.converged and not result.warnings and result.posterior.holding[0] > 0.95
    assert with_it < without < 0.1


def test_two_large_groups_have_the_binomial_uncertainty():
    y = np.random.default_rng(0).random(20_000) < np.repeat([0.3, 0.32], 10_000)
    result = priorpad.run(
        table({"group": np.repeat(["A", "B"], 10_000), "y": y}, output={"type": "classification"})
    )
    first, second = y.reshape(2, -1).mean(axis=1)
    error = np.sqrt((first * (1 - first) + second * (1 - second)) / 10_000)
    differences = np.diff(result.posterior.expected({"group": ["A", "B"]}))
    assert differences.mean() == pytest.approx(second - first, abs=0.25 * error)
    assert differences.std() == pytest.approx(error, rel=0.15)


def test_balanced_thinning_lets_independent_draws_pass_but_not_a_stray_chain():
    values = np.random.default_rng(0).standard_normal((8, 200, 100))

    def kept(values):
        picks = balanced(np.concatenate(normal_scores(np.moveaxis(values, 2, 0))), 100)
        assert (np.diff(picks) > 0).all()
        return diagnose(thinned(list(values.swapaxes(0, 1)), 100, picks), 1, 0)

    assert kept(values).rhat < 1.01 < diagnose(values[:, ::2], 1, 0).rhat
    values[0, :, 0] += 1
    assert kept(values).rhat > 1.01


def test_equal_outputs_give_a_level_curve_and_no_warning():
    result = priorpad.run(table({"x": np.arange(60), "y": np.full(60, 3)}))
    assert result.converged and not result.warnings
    np.testing.assert_allclose(result.posterior.predict([0, 30, 59]), 3, atol=0.01)
