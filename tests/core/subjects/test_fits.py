"""Posteriors with subjects, against closed forms and the classic answers."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import scipy

import priorpad
from priorpad.core.results.subjects import column_draws
from priorpad.dashboard.session.lessons import builtin_lesson
from tests.monte_carlo import SIGMAS, chain_mean
from tests.scenes import formula, interval, rises
from tests.studies import SLEEP, study, trial, visits

pytestmark = pytest.mark.long


@cache
def sleep():
    return priorpad.run(SLEEP)


def width(draws):
    return np.ptp(np.quantile(draws, [0.05, 0.95], axis=0), axis=0)


def test_sleep_has_the_mixed_models_mean_slope():
    """lme4 gives 10.47, with a 90% interval from 7.8 to 13.2."""
    result = sleep()
    days = np.arange(10)
    slopes = np.polyfit(days, result.posterior.predict(days).T, 1)[0]
    assert result.converged
    np.testing.assert_allclose(np.quantile(slopes, [0.05, 0.95]), [7.8, 13.2], atol=0.54)
    own = result.summary["subjects"]["subject"]
    assert (own["count"], own["vary"]) == (18, ["days"])
    assert own["spreads"]["days"]["interval_90"][0] < 5.92 < own["spreads"]["days"]["interval_90"][1]


def test_the_check_leaves_out_whole_subjects_and_a_line_says_what_was_found():
    result = sleep()
    assert result.summary["fit"]["subjects"] == 18
    assert 0.8 < result.summary["fit"]["coverage_90"] < 0.97
    [finding] = [each for each in result.findings if each.code == "subjects_found"]
    assert finding.severity == "note" and "18 subjects, each with its own level and slope" in finding.text


def test_predictions_are_of_the_typical_subject_and_simulations_of_a_new_one():
    posterior = sleep().posterior
    rows = pd.read_csv(SLEEP["data"]["file"])
    own = rows[rows.subject == 309]
    assert np.abs(posterior.predict(own).mean(axis=0) - own.reaction).mean() < 12
    assert posterior.predict([9]).mean() == pytest.approx(rows.reaction[rows.days == 9].mean(), abs=12)
    assert posterior.simulate([9]).std() == pytest.approx(rows.reaction[rows.days == 9].std(), rel=0.25)
    assert width(posterior.simulate(own[-1:])) < 0.6 * width(posterior.simulate([9]))


def test_a_question_is_of_the_typical_subject_unless_it_names_one():
    result = sleep()
    typical, named, new = (
        result.ask(f"reaction at 9{whom}")["posterior"]["quantiles"]
        for whom in ("", " for subject 309", " for a new subject")
    )
    draws = result.posterior.predict(pd.DataFrame({"days": [9], "subject": [309]}))
    assert named["50%"] == pytest.approx(np.median(draws), rel=1e-3)
    assert new["95%"] - new["5%"] > 3 * (typical["95%"] - typical["5%"])
    with pytest.raises(priorpad.InputError, match="no label '399'"):
        result.ask("reaction at 9 for subject 399")


def test_arviz_has_each_subjects_effects():
    tree = sleep().to_arviz()
    slopes = tree["posterior"]["days|subject"].mean(["chain", "draw"]).to_series()
    assert len(slopes) == 18 and str(slopes.idxmin()) == "335"
    gaps = (
        tree["posterior_predictive"]["reaction"].mean(["chain", "draw"]) - tree["observed_data"]["reaction"]
    )
    assert float(np.abs(gaps).mean()) < 20


def test_twelve_people_give_the_interval_of_a_t_test_on_their_means():
    scene = trial(3)
    means = scene["data"]["rows"].groupby(["arm", "subject"]).y.mean()
    ends = scipy.stats.ttest_ind(means["drug"], means["placebo"]).confidence_interval(0.9)
    result = priorpad.run(scene | {"inference": {"draws": 2_000, "compare": False}})
    found = np.quantile(result.posterior.parameters["d"], [0.05, 0.95])
    np.testing.assert_allclose(found, ends, atol=np.ptp(ends) / 10)


def test_nested_and_crossed_levels_agree_with_the_gaussian_marginal():
    """Given three spreads all is Gaussian, so the truth is a sum over a grid of those."""
    rows = visits(12, 4, sites=4, raters=5)
    model = formula("a + b*x", a={"normal": [0, 3]}, b={"normal": [0, 1]})
    columns = ["patient", "site", "rater"]
    subjects = [{"column": name, "vary": ["a"]} for name in columns]
    result = priorpad.run(
        study(rows, {"noise": 0.4}, model=model, subjects=subjects, inference={"compare": False})
    )
    [effect] = result.model.pooling.effects
    design = np.column_stack([np.full(len(rows), 3), rows.x])
    alike = np.array([np.equal.outer(*[rows[name].to_numpy(str)] * 2) for name in columns])
    # The patients' spread is well known, and needs the finest steps.
    axes = np.arange(-1.6, 1.5, 0.2), np.arange(-10, 3.1, 0.5), np.arange(-9, 2.1, 0.4)
    spreads = np.exp(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3))
    scores = np.log(spreads / effect.median) / effect.deviation
    covariances = np.tensordot(spreads**2, alike, 1) + design @ design.T + 0.16 * np.eye(len(rows))
    solved = np.linalg.solve(covariances, np.column_stack([rows.y, design]))
    costs = solved[..., 0] @ rows.y.to_numpy() + np.linalg.slogdet(covariances)[1] + np.sum(scores**2, axis=1)
    weights = scipy.special.softmax(-costs / 2)
    means = solved[..., 0] @ design
    squares = means**2 + 1 - np.einsum("grk,rk->gk", solved[..., 1:], design)
    drawn = result.posterior.parameters.to_numpy() / [3, 1]
    found, errors = chain_mean(np.hstack([drawn, drawn**2]), result.scene.inference.chains)
    assert np.all(np.abs(found - weights @ np.hstack([means, squares])) < SIGMAS * errors)
    logs = np.log(np.hstack([each.spreads for each in column_draws(result.posterior)]))
    found, errors = chain_mean(logs, result.scene.inference.chains)
    assert np.all(np.abs(found - weights @ np.log(spreads)) < SIGMAS * errors)


@pytest.mark.parametrize("model", [{}, {"network": {}}])
def test_a_belief_is_about_the_typical_subject(model):
    rows = visits(10, slope=0 if model else 1)
    result = priorpad.run(study(rows, beliefs=[rises(span=[0, 4])], **model))
    assert result.converged and result.summary["beliefs"][0]["holds"]["posterior"] >= 0.97
    assert result.summary["beliefs"][0]["verdict"] != "contradicted"
    own = result.posterior.predict(rows).mean(axis=0)
    assert np.std(own - rows.y) < 0.35
    error = rows.groupby("patient").y.mean().sem()
    assert result.posterior.predict(rows.x.unique()).mean(axis=1).std() == pytest.approx(error, rel=0.35)


def test_the_expert_who_was_right_about_the_typical_subject_gains_weight():
    beliefs = [interval(4, 0, 2, 0.8, expert="A"), interval(4, 3, 4, 0.9, expert="B")]
    scene = study(visits(10), {"range": [-4, 5]}, beliefs=beliefs, experts=[{"name": "A"}, {"name": "B"}])
    result = priorpad.run(scene)
    assert result.converged and result.summary["subjects"]["patient"]["count"] == 10
    assert result.summary["experts"][0]["posterior_weight"] > 0.9


def test_twenty_labels_each_get_their_own_parameters():
    rows = visits(20, slope=1)
    model = formula("a + b*x", a={"range": [-9, 9], "by": "patient"}, b={"range": [-2, 2], "by": "patient"})
    result = priorpad.run(study(rows, inputs=["x", "patient"], model=model, inference={"compare": False}))
    lines = rows.groupby("patient").apply(lambda own: np.polyval(np.polyfit(own.x, own.y, 1), own.x))
    assert result.converged and result.posterior.parameters.shape[1] == 40
    np.testing.assert_allclose(
        result.posterior.predict(rows).mean(axis=0),
        np.concatenate(lines[rows.patient.unique()].tolist()),
        atol=0.1,
    )


@pytest.mark.parametrize(("step", "is_fooled"), [(0, True), (1, False)])
def test_the_lessons_drug_seems_to_work_only_while_its_rows_count_as_independent(step, is_fooled):
    scene = builtin_lesson("subjects").scenes[step]
    effect = priorpad.run(scene).ask(scene.questions[0])["posterior"]["quantiles"]
    assert (effect["95%"] < 0) == is_fooled
