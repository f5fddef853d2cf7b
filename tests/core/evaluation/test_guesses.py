import numpy as np
import pytest
from scipy.stats import norm

import priorpad
from priorpad.core.evaluation.guesses import Scores, crps, score_text, scores_of
from tests.scenes import line, rows

X = np.linspace(1, 9, 40)


def normal_crps(mean, deviation, y):
    z = (y - mean) / deviation
    return deviation * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5)


def guess(*ends, tolerance=0.4, **parts):
    near = {"type": "near", "curve": [[0, ends[0]], [10, ends[1]]], "tolerance": tolerance}
    return priorpad.run(line(near, smooth={}, ask={"text": "Draw."}, **parts))


def test_the_estimate_is_unbiased_however_few_the_draws():
    drawn = np.random.default_rng(0).normal(1, 2, (4, 200_000))
    assert crps(drawn, np.full(200_000, 2.5)) == pytest.approx(normal_crps(1, 2, 2.5), abs=0.01)


def test_scores_are_those_of_the_guess_with_the_noise_and_reward_the_right_doubt():
    y = X + np.random.default_rng(0).normal(0, 0.5, len(X))
    output = {"name": "y", "range": [0, 10], "noise": 0.5}
    fit = priorpad.run(line(data=rows(*zip(X, y, strict=True)), output=output))
    runs = {
        "wrong": guess(3, 10),
        "right": guess(0, 10),
        "vague": guess(0, 10, tolerance=4),
        "wary": guess(3, 10, tolerance=2),
    }
    scores = scores_of(
        {name: (1, run.prior) for name, run in runs.items()}, runs["right"].free, fit.posterior
    )
    for name, run in runs.items():
        exact = normal_crps(f := run.prior.predict(X), 0.5, y)  # for each draw, and then less their spread
        across = normal_crps(f - f[::-1], 0.5 * 2**0.5, 0) + 0.5 * (2 / np.pi) ** 0.5
        expected = np.mean(exact + 0.5 / np.pi**0.5) - across.mean() / 2
        assert scores.guesses[name] == pytest.approx(expected, rel=0.05)
    assert list(scores.guesses) == ["right", "vague", "wary", "wrong"]
    assert scores.posterior < scores.pool < np.mean(list(scores.guesses.values())) < scores.blank


@pytest.mark.parametrize(
    ("output", "y", "words"),
    [
        ({"type": "classification"}, (X > 5).astype(int), "points in 100"),
        (
            {"scale": "log", "range": [0.1, 10]},
            [f"{0.1 * x * 1.2 ** (-1) ** i:.3f}" if x > 2 else "<0.2" for i, x in enumerate(X)],
            "a factor of 1.",
        ),
    ],
    ids=["classes", "log axis with a limit"],
)
@pytest.mark.long
def test_other_outputs_are_scored_on_their_own_scale(output, y, words):
    output = {"name": "y", **output}
    fit = priorpad.run(line(data=rows(*zip(X, y, strict=True)), output=output))
    runs = {
        "falls": guess(0.9, 0.11, tolerance=0.1, output=output),
        "rises": guess(0.11, 0.9, tolerance=0.1, output=output),
    }
    scores = scores_of(
        {name: (1, run.prior) for name, run in runs.items()}, runs["rises"].free, fit.posterior
    )
    assert scores.guesses["rises"] < min(scores.blank, scores.guesses["falls"] / 2)
    assert words in score_text(scores.guesses["rises"], fit.scene)


def test_half_the_miss_earns_four_times_the_weight():
    assert Scores({"A": 1.0, "B": 2.0}, 0, 0, 0).weights == pytest.approx({"A": 1.6, "B": 0.4})
    assert Scores({"A": 0.0, "B": 0.0}, 0, 0, 0).weights == {"A": 1, "B": 1}
