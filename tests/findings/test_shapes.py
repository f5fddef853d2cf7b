"""A fit that misses the rows says so, and blames a belief only if the rows speak against it."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorpad
from priorpad.core.checks.patterns import lack_of_fit
from tests.core.test_slices import PUROMYCIN
from tests.scenes import rises

TREATED = PUROMYCIN[PUROMYCIN.state == "treated"].rename(columns={"conc": "x", "rate": "y"})[["x", "y"]]
DOSES = np.repeat([0.0, 1, 3, 10, 30, 100, 300], 3)


def warnings_of(frame, *beliefs, **more):
    axes = {"inputs": ["x"], "output": {"name": "y"}}
    return priorpad.run({**axes, "data": {"rows": frame}, "beliefs": list(beliefs), **more}).warnings


@pytest.mark.parametrize(("groups", "repeats"), [(3, 2), (6, 2), (7, 3), (20, 5)])
def test_repeats_with_mere_noise_seldom_raise_an_alarm(groups, repeats):
    rng = np.random.default_rng(0)
    places = np.repeat(np.arange(groups), repeats)[:, None]
    alarms = sum(lack_of_fit(places, rng.normal(size=len(places))) > 0 for _ in range(3_000))
    assert alarms <= stats.binom.ppf(0.999, 3_000, 0.001)


def test_what_repeats_share_is_measured_where_most_rows_are_repeats():
    rng = np.random.default_rng(0)
    places = np.repeat(rng.random((2_000, 2)), 3, axis=0)
    shared = np.repeat(rng.normal(0, 2, 2_000), 3)
    error = (4 + 1 / 3) * np.sqrt(2 / 2_000)
    residuals = shared + rng.normal(size=6_000)
    assert lack_of_fit(places, residuals) == pytest.approx(4, abs=4 * error)
    places[600:] = rng.random((5_400, 2))
    assert lack_of_fit(places, residuals) == 0


def test_rows_that_were_pasted_twice_are_no_repeats():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": np.arange(15.0), "y": np.arange(15) + rng.normal(0, 2, 15)})
    assert warnings_of(pd.concat([frame, frame]), network={"wiggle": 1}) == []


@pytest.mark.long
def test_a_small_table_whose_steep_start_is_missed_without_the_warp_is_told_so():
    noise = np.random.default_rng(0).normal(0, 3, len(DOSES))
    frame = pd.DataFrame({"x": DOSES, "y": 10 + 80 * DOSES / (DOSES + 5) + noise})
    [warning] = warnings_of(frame, network={"wiggle": 1, "warp": False})
    assert "misses a pattern along 'x'" in warning
    assert warnings_of(frame, network={"wiggle": 1}) == []


@pytest.mark.long
def test_a_saturating_curve_contradicts_falling_but_not_rising():
    [warning] = warnings_of(TREATED, rises(), network={"warp": False})
    assert "They may be right" in warning
    assert warnings_of(TREATED, rises(), network={}) == []
    assert warnings_of(TREATED, rises("-x"), network={})[0].startswith("The data contradict belief 1")


@pytest.mark.long
def test_rising_groups_do_not_contradict_rising():
    """Even for a network that is too smooth to follow them, which is where a true belief could be blamed."""
    doses = np.repeat([0.0, 1, 3, 10, 30, 100, 300], 5)
    response = 10 + 80 * doses / (doses + 5) + np.random.default_rng(0).normal(0, 3, (3, 35))[2]
    frame = pd.DataFrame({"x": doses, "group": list("abcab") * 7, "y": response})
    scene = {"inputs": ["x", "group"], "output": {"name": "y"}, "data": {"rows": frame}}
    result = priorpad.run(scene | {"beliefs": [rises()], "network": {"wiggle": 1, "warp": False}})
    assert result.converged and [finding.code for finding in result.findings] == ["missed_pattern"]
    assert result.summary["beliefs"][0]["verdict"] == "unknown"
