"""The paper's experiments reach their marks, with its settings and with our defaults."""

import json
import subprocess
import sys

import numpy as np
import pytest

import priorpad
from benchmarks.data import DATA
from priorpad.reproduce import compas, figure_7, monotone, synthetic
from priorpad.reproduce.outcome import OURS, PAPER

both_settings = pytest.mark.parametrize("settings", [PAPER, OURS])
public_tables = pytest.mark.skipif(
    not (DATA / "adult.data").is_file(), reason="Adult and COMPAS are not here"
)


def held_out(scene, metric):
    return {name: found["held_out"][metric] for name, found in priorpad.run(scene).summary["metrics"].items()}


@both_settings
@pytest.mark.parametrize("method", ["map", "vi"])
@pytest.mark.parametrize(("ignored", "other"), [figure_7.RULES, figure_7.RULES[::-1]])
@pytest.mark.long
def test_an_invariance_picks_the_other_rule(settings, method, ignored, other):
    assert figure_7.accuracy(figure_7.fit(settings, method, ignored, seed=0), other) >= 0.85


@both_settings
@pytest.mark.parametrize("form", synthetic.FORMS)
@pytest.mark.long
def test_an_invariance_extrapolates_in_3d(settings, form):
    assert held_out(synthetic.scene(settings, "z", form), "rmse")["network"] ** 2 < 0.2
    errors = held_out(synthetic.scene(settings, "y + z^3", form), "rmse")
    assert errors["network"] ** 2 < errors["without_beliefs"] ** 2 / 2


@public_tables
@both_settings
@pytest.mark.long
def test_adult(settings):
    assert held_out(monotone.scene("adult", settings), "accuracy")["network"] >= 0.845


@public_tables
@pytest.mark.long
def test_on_compas_the_gap_closes_only_with_the_narrow_prior():
    gaps = {}
    for settings in (PAPER, compas.NARROW):
        summary = priorpad.run(compas.scene(settings)).summary
        assert summary["rows"] + summary["rows_held_out"] == 5_278
        assert summary["beliefs"][0]["network"]["error"] < 0.01
        gaps[settings] = summary["groups"]["network"]["gaps"]["mean_prediction"]
    assert gaps[PAPER] > 0.08 > 0.04 > gaps[compas.NARROW]


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "priorpad", "reproduce", *map(str, arguments)], capture_output=True, text=True
    )


@pytest.mark.long
def test_the_command_writes_concretes_table_and_an_offline_figure(tmp_path):
    done = command("concrete", "--restarts", 1, "--out", tmp_path / "new")
    assert done.returncode == 0 and "the data already agree" in done.stdout
    rows = json.loads((tmp_path / "new" / "concrete.json").read_text())
    assert np.array([row["RMSE with the belief"] for row in rows], dtype=float).max() < 5.5
    assert 'src="plotly.min.js"' in (tmp_path / "new" / "figure-6-concrete.html").read_text()


@pytest.mark.parametrize(("name", "message"), [("adult", "put it there"), ("adlut", "Did you mean 'adult'")])
def test_a_missing_table_or_experiment_gets_one_message(tmp_path, name, message):
    done = command(name, "--data-dir", tmp_path, "--out", tmp_path / "new")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and message in done.stderr
    assert not (tmp_path / "new").exists()
