"""Beliefs about values and their odds, judged on the predictions alone."""

import numpy as np
import pytest
from scipy.special import expit

import priorpad
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS, chain_mean, weighted_mean, z_scores
from tests.scenes import flat, interval, line, plane, rises, rows

MANY = {"draws": 3_200}
GRID = np.linspace(0, 10, 101)


def share(values, low, high):
    return np.mean((values >= low) & (values <= high))


@pytest.mark.long
def test_three_intervals_get_their_odds_and_the_sampler_matches_importance_sampling():
    stated = [(1, 1, 3, 0.8), (5, 4, 5, 0.5), (9, 0, 10, 0.6)]
    result = priorpad.run(line(*(interval(*each) for each in stated), inference=MANY))
    assert result.converged and result.warnings == []
    for x, low, high, probability in stated:
        assert share(result.prior.predict([x]), low, high) == pytest.approx(probability, abs=0.05)
    tilts = [belief["tilt"] for belief in result.summary["beliefs"]]
    assert tilts[2] < 0 < tilts[0]  # 60% is less than the free prior gives
    free = priorpad.run(line(seed=1, inference={"draws": 100_000})).prior
    x, low, high, _ = np.array(stated).T
    weights = np.prod(
        (1 + ((2 * free.predict(x) - low - high) / (high - low)) ** 2) ** -np.array(tilts), axis=1
    )
    places = [0, 3, 7, 10]
    exact = weighted_mean(free.predict(places), weights)
    assert z_scores(chain_mean(result.prior.predict(places), 8), exact).max() < SIGMAS


@pytest.mark.long
def test_odds_on_a_direction_can_be_above_or_below_what_the_rest_implies():
    result = priorpad.run(
        line(rises(span=[2, 6], probability=0.9), rises("-x", [7, 10], probability=0.1), inference=MANY)
    )
    for curves, probability in [
        (result.prior.predict(GRID[20:61]), 0.9),
        (-result.prior.predict(GRID[70:]), 0.1),
    ]:
        setback = (np.maximum.accumulate(curves, axis=1) - curves).max(axis=1)
        assert np.mean(setback < 0.1) == pytest.approx(probability, abs=0.05)


@pytest.mark.long
def test_a_range_and_both_bends_visibly_hold():
    beliefs = [
        {"type": kind, "region": {"box": {"x": span}}}
        for kind, span in [("convex", [0, 4]), ("concave", [5, 10])]
    ]
    result = priorpad.run(line({"type": "range", "low": 2, "high": 9}, *beliefs))
    curves = result.prior.predict(GRID)
    assert result.converged and np.mean((curves.min(axis=1) > 1.9) & (curves.max(axis=1) < 9.1)) >= 0.97
    for part in (curves[:, :41], -curves[:, 50:]):
        chords = [(part[:, : -2 * k] + part[:, 2 * k :]) / 2 - part[:, k:-k] for k in range(1, 21)]
        assert np.mean(np.hstack(chords).min(axis=1) > -0.1) >= 0.97
        assert np.median(chords[-1]) > 0.1  # and they do bend


def test_draws_stay_about_one_tolerance_from_a_near_curve():
    curves = priorpad.run(
        line({"type": "near", "curve": [[0, 2], [4, 6], [10, 7]], "tolerance": 0.5})
    ).prior.predict(GRID)
    assert np.sqrt(np.mean((curves - np.interp(GRID, [0, 4, 10], [2, 6, 7])) ** 2)) == pytest.approx(
        0.5, rel=0.3
    )


@pytest.mark.long
def test_in_2d_chances_obey_a_range_and_an_interval():
    beliefs = {"type": "range", "high": 0.7}, interval(0, 0.2, 0.4, 0.8) | {"at": {"x": 0, "y": 0.5}}
    result = priorpad.run(
        plane(*beliefs, output={"name": "z", "type": "classification"}, network={"hidden": [20]})
    )
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 21)] * 2), axis=-1).reshape(-1, 2)
    assert np.mean(result.prior.predict(grid).max(axis=1) < np.log(0.7 / 0.3) + 0.12) >= 0.97
    assert share(expit(result.prior.predict([[0, 0.5]])), 0.2, 0.4) == pytest.approx(0.8, abs=0.05)
    assert set(np.unique(result.prior.simulate(grid))) == {0, 1}


def test_in_2d_a_surface_is_convex_along_one_input():
    result = priorpad.run(plane({"type": "convex", "along": "y"}, network={"hidden": [20]}))
    grid = np.stack(np.meshgrid(np.linspace(-1, 1, 14), np.linspace(-1, 1, 15)), axis=-1).reshape(-1, 2)
    surfaces = result.prior.predict(grid).reshape(-1, 15, 14)
    sags = [surfaces[:, k:-k] - (surfaces[:, : -2 * k] + surfaces[:, 2 * k :]) / 2 for k in range(1, 8)]
    assert np.mean(np.concatenate(sags, axis=1).max(axis=(1, 2)) < 0.02) >= 0.97


@pytest.mark.long
def test_log_axes_are_linear_axes_in_the_logarithms():
    def scene(warp, scale):
        axes = {
            "inputs": [{"name": "x", "range": warp([0, 6]), "scale": scale}],
            "output": {"name": "y", "range": warp([-1, 3]), "scale": scale, "noise": 0.3},
        }
        low, high, x = warp([0.5, 1.5, 4])
        return line(
            interval(x, low, high, 0.7),
            rises(strength=30),
            data=rows(warp([1, 0]), warp([5, 2])),
            inference={"influence": False},
            **axes,
        )

    plain = priorpad.run(scene(list, None))
    bent = priorpad.run(scene(lambda v: np.exp(v).tolist(), "log"))
    x = np.array([0.0, 3, 6])
    for name in ("prior", "posterior"):
        one = plain.fitted[name].predict(x)
        other = np.log(bent.fitted[name].predict(np.exp(x)))
        assert z_scores(chain_mean(one, 8), chain_mean(other, 8)).max() < SIGMAS
    assert np.std(np.log(bent.prior.simulate([5]) / bent.prior.predict([5]))) == pytest.approx(0.3, rel=0.12)
    with pytest.raises(priorpad.InputError, match="log axis"):
        bent.prior.predict([0])


@pytest.mark.parametrize(
    ("beliefs", "named"),
    [
        (
            [rises(), {"type": "convex"}, interval(2, 6, 8, 0.9), interval(8, 2, 4, 0.9)],
            "Beliefs 1, 3 and 4 conflict",
        ),
        ([{"type": "range", "high": 5}, interval(3.3, 6, 8, 0.2)], "Beliefs 1 and 2 conflict"),
        (
            [{"type": "concave"}, *(interval(x, y, y + 1, 0.8) for x, y in [(1, 6), (5, 2), (9, 6)])],
            "Beliefs 1, 2, 3 and 4",
        ),
        ([flat(), interval(2, 6, 8, 0.4), interval(8, 2, 4, 0.5)], None),
        ([rises(), interval(2, 2, 4, 0.9), interval(8, 6, 8, 0.9)], None),
    ],
)
def test_statements_that_cannot_hold_together_are_named(beliefs, named):
    assert [text[: len(named or "")] for text in prepare(line(*beliefs)).warnings] == [named] * bool(named)


@pytest.mark.long
def test_a_conflict_still_gives_draws_and_one_message():
    result = priorpad.run(
        line(
            interval(5, 1, 4, 0.6), interval(5, 5, 8, 0.6), data=rows((1, 5)), inference={"influence": False}
        )
    )
    assert result.prior.converged and result.posterior.converged and not result.converged
    assert [text[:24] for text in result.warnings] == ["Beliefs 1 and 2 conflict"]


def test_odds_that_another_belief_forces_up_are_reported():
    [warning] = priorpad.run(line({"type": "range", "low": 4, "high": 6}, interval(5, 3, 7, 0.5))).warnings
    assert "Belief 2 holds in 100%" in warning and "belief 1" in warning


@pytest.mark.long
def test_odds_that_only_sampling_shows_to_be_out_of_reach_are_not_called_settled():
    line_through = [interval(2, 4.5, 5.5, 0.95), interval(8, 4.5, 5.5, 0.95), interval(5, 7, 8, 0.9)]
    result = priorpad.run(line(*line_through, network={"hidden": []}, inference={"max_iterations": 300}))
    assert result.model.warnings == [] and not result.converged
    assert any("not the stated" in text for text in result.warnings)


@pytest.mark.long
def test_hidden_data_are_not_used_and_shown_data_name_the_belief_they_contradict():
    data = rows(*[(x, 8 + 0.1 * (-1) ** x) for x in range(6, 11)], (1, 2), (2, 3))
    output = {"name": "y", "range": [0, 10], "noise": 0.3}
    scene = line(
        interval(1, 1, 4, 0.8),
        {"type": "range", "high": 6, "strength": 3_000},
        output=output,
        network={"wiggle": 1},  # whose prior owes nothing to the rows
        questions=["y at 8"],
    )
    hidden = priorpad.run(scene | {"data": data | {"hidden": True}})
    assert (hidden.posterior, hidden.summary["rows"], len(hidden.scene.data.rows)) == (None, 0, 7)
    shown = priorpad.run(scene | {"data": data})
    np.testing.assert_array_equal(shown.prior.predict(GRID), hidden.prior.predict(GRID))
    first, second = (belief["influence"] for belief in shown.summary["beliefs"])
    assert not first["contradicted"] and first["shift"] < 0.3
    # Left alone, the posterior follows the data to 8.
    assert second["largest_shift"] == pytest.approx(8 - np.median(shown.posterior.predict([8])), abs=0.3)
    [warning] = shown.warnings
    assert warning.startswith("The data contradict belief 2: y stays below 6.")
    assert shown.summary["answers"][0]["posterior"]["quantiles"]["50%"] == pytest.approx(
        np.median(shown.posterior.predict([8]))
    )


def test_questions_are_answered_from_the_draws():
    inputs = [{"name": "dose", "range": [0, 400], "unit": "mg"}]
    result = priorpad.run(line(inputs=inputs, output={"name": "time over target", "range": [0, 100]}))
    low, high = result.prior.predict([100, 200]).T
    for question, truth in {
        "time over target at 200 above 60": high > 60,
        "at dose = 200 mg is between 30 and 50": (high > 30) & (high < 50),
        "Time over target at 100 < time over target at 200": low < high,
    }.items():
        assert result.ask(question)["prior"]["probability"] == truth.mean()


@pytest.mark.long
def test_experts_are_pooled_with_their_weights():
    beliefs = interval(5, 1, 3, 0.9, expert="Ann"), interval(5, 7, 9, 0.9, expert="Bo")
    result = priorpad.run(
        line(*beliefs, experts=[{"name": "Ann", "weight": 3}, {"name": "Bo"}], inference=MANY)
    )
    assert result.converged and result.warnings == []
    own = [result.experts[name].prior.predict([5]) for name in ("Ann", "Bo")]
    assert [share(own[0], 1, 3), share(own[1], 7, 9)] == pytest.approx([0.9, 0.9], abs=0.05)
    assert share(result.prior.predict([5]), 1, 3) == pytest.approx(
        0.75 * share(own[0], 1, 3) + 0.25 * share(own[1], 1, 3), abs=0.02
    )
    assert [belief["holds"]["prior"] for belief in result.summary["beliefs"]] == pytest.approx(
        [0.9, 0.9], abs=0.05
    )


def test_map_obeys_beliefs_about_values():
    scene = line(
        {"type": "range", "high": 6},
        data=rows((1, 2), (5, 5), (9, 9)),
        output={"name": "y", "range": [0, 10], "noise": 0.5},
    )
    assert priorpad.run(scene | {"inference": {"method": "map"}}).posterior.predict(
        GRID
    ).max() == pytest.approx(6, abs=0.1)
