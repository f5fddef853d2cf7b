"""The posterior of a pool of priors, against closed forms and plain Monte Carlo."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorpad
from priorpad.core.fitting.pooled_draws import assign_components
from priorpad.terminal import report
from tests.scenes import formula, interval, line, rises, rows

NOISE = 2.0
OUTPUT = {"name": "y", "range": [0, 10], "noise": NOISE}
EXPERTS = [{"name": "A", "weight": 3}, {"name": "B"}]


def updated(result):
    return np.array([expert["posterior_weight"] for expert in result.summary["experts"]])


def slope_scene(prior, method="hmc"):
    """A says that the slope is positive, and B has no opinion. The rows put it at 0.1 ± 0.2."""
    beliefs = [rises(expert="A", strength=1e6)]
    model = formula("5 + b * x", b={"normal": prior})
    data = rows((0, 5), (10, 6))
    return line(
        *beliefs, model=model, output=OUTPUT, data=data, experts=EXPERTS, inference={"method": method}
    )


def exact_slope(mean, deviation):
    """A's weight given the rows, and the pool's chance of a positive slope."""
    precision = deviation**-2 + 0.2**-2
    rising = stats.norm.cdf((mean * deviation**-2 + 0.1 * 0.2**-2) / np.sqrt(precision))
    odds = 3 * rising / stats.norm.cdf(mean / deviation)
    weight = odds / (1 + odds)
    return weight, weight + (1 - weight) * rising


@pytest.mark.long
@pytest.mark.parametrize("method", ["hmc", "map", "vi"])
def test_each_expert_weighs_their_stated_weight_times_their_evidence(method):
    result = priorpad.run(slope_scene([-1, 1], method))
    weight, rising = exact_slope(-1, 1)  # 0.92, where the stated weight is 0.75
    assert result.converged and updated(result) == pytest.approx([weight, 1 - weight], abs=0.02)
    if method != "vi":  # whose Gaussian cannot follow a wall
        assert result.ask("y at 10 above 5")["posterior"]["probability"] == pytest.approx(rising, abs=0.025)
    assert f"A: weight 75% as stated, and {updated(result)[0]:.0%} given the data" in report(result.summary)


@pytest.mark.long
def test_evidence_is_right_where_no_free_draw_obeys_the_expert():
    """One in 300,000 does before the rows, and one in 2,000 after."""
    scene = slope_scene([-0.9, 0.2]) | {"experts": [{"name": "A"}, {"name": "B", "weight": 600}]}
    own, other = updated(priorpad.run(scene))
    weight, _ = exact_slope(-0.9, 0.2)
    # Eight stages, each good to about 0.1.
    assert np.log(600 * own / other) == pytest.approx(np.log(weight / (1 - weight) / 3), abs=0.8)


@pytest.fixture(scope="module")
def with_odds():
    beliefs = interval(5, 2, 4, 0.9, expert="A"), interval(5, 6, 8, 0.8, expert="B")
    return priorpad.run(line(*beliefs, output=OUTPUT, data=rows((4, 6), (6, 6.5)), experts=EXPERTS))


@pytest.mark.long
def test_the_weights_are_those_of_averaging_the_likelihood_over_each_prior(with_odds):
    values = [own.prior.predict([4, 6]) for own in with_odds.experts.values()]
    likelihoods = [stats.norm.pdf([6, 6.5], each, NOISE).prod(axis=1) for each in values]
    evidences = [3, 1] * np.mean(likelihoods, axis=1)
    assert updated(with_odds) == pytest.approx(evidences / evidences.sum(), abs=0.07)
    assert updated(with_odds)[0] < 0.55
    mean = np.average(
        np.concatenate(values)[:, 0], weights=np.concatenate([3 * likelihoods[0], likelihoods[1]])
    )
    assert with_odds.posterior.predict([4]).mean() == pytest.approx(mean, abs=0.3)


@pytest.mark.long
def test_a_settled_pool_passes_the_checks_of_arviz(with_odds):
    arviz = pytest.importorskip("arviz")
    exported = with_odds.to_arviz()
    assert with_odds.converged and not exported["sample_stats"]["diverging"].any()
    for name in ("prior", "posterior"):
        values = exported[name]["y"].to_numpy()
        assert values.shape == (8, 100, 101)
        for point in values.transpose(2, 0, 1):
            assert arviz.rhat(point) < 1.01 and arviz.ess(point) >= 400


@pytest.mark.long
def test_a_few_of_the_pools_draws_have_the_experts_shares(with_odds):
    first = {bytes(weights) for weights in with_odds.experts["A"].prior.functions.weights}
    for count in (32, 64, 128):
        assert (
            sum(bytes(each) in first for each in with_odds.prior.functions.subset(count).weights)
            == 0.75 * count
        )


def test_every_stretch_of_draws_has_the_experts_shares():
    owners = assign_components([0.7, 0.25, 0.05], 800)
    assert np.bincount(owners).tolist() == [560, 200, 40]
    assert np.abs(np.mean(owners.reshape(16, 50) == 0, axis=1) - 0.7).max() <= 0.041


@pytest.mark.long
def test_an_expert_whom_the_rows_rule_out_has_no_say():
    x = np.linspace(0, 10, 20)
    data = rows(*zip(x, 2 + 0.6 * x + np.random.default_rng(0).normal(0, 0.3, 20), strict=True))
    result = priorpad.run(line(rises("-x", expert="A"), rises(expert="B"), data=data, experts=EXPERTS))
    assert result.converged and updated(result) == pytest.approx([0, 1], abs=1e-3)
    rise = result.ask("y at 9 minus y at 1")["posterior"]["quantiles"]
    assert 4.2 < rise["5%"] < 4.8 < rise["95%"] < 5.4
    assert "Weight given the data" in priorpad.export(result, "record")
    assert "B: weight 25% as stated, and 100% given the data" in priorpad.figure(result).caption


@pytest.mark.long
def test_a_table_with_experts_is_scored_and_has_the_pooled_prior():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(0, 10, 200)})
    frame["y"] = 2 + 0.6 * frame.x + rng.normal(0, 0.5, 200)
    evaluation = {"holdout": 0.25, "sweep": {"strengths": [0, 100], "restarts": 1}}
    settings = {"data": {"rows": frame}, "evaluation": evaluation, "inference": {"method": "map"}}
    experts = [{"name": "nobody"}, {"name": "A"}, {"name": "B", "weight": 2}]
    result = priorpad.run(line(rises(expert="A"), rises("-x", expert="B"), experts=experts, **settings))
    summary = result.summary
    assert summary["rows_held_out"] == 50
    assert summary["metrics"]["network"]["held_out"]["rmse"] == pytest.approx(0.5, abs=0.15)
    assert [belief["verdict"] for belief in summary["beliefs"]] == ["agrees", "contradicted"]
    assert "The sweep's fits are by MAP, with the beliefs of A." in report(summary)
    falls = np.diff(result.prior.predict([0, 10])) < 0
    assert falls.mean() == pytest.approx(0.5 + 0.25 / 2, abs=0.06)
