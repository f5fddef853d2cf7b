"""A formula means what it says, here and in exported code, and needs no ranges to be fitted."""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import priorpad
from priorpad.core.export.code import prior_code
from priorpad.core.formula import parse, source
from priorpad.core.run import prepare, stream
from tests.core.loading.test_guessed_ranges import TEXTBOOK, on_axes, rows_of
from tests.programs import require
from tests.scenes import formula, line

X = np.array([0, 0.5, 3, 10])
CLASSES = {"name": "y", "type": "classification"}
TEXT = "e^-x + x² * log10(a) + pow(a, 2) * EXP(-a) + plogis(x - a) + logit(1/a) + pnorm(a - x) + asinh(x)"


def spelled_out(a):
    powers = np.exp(-X) + X**2 * np.log10(a) + a**2 * np.exp(-a)
    return powers + special.expit(X - a) + special.logit(1 / a) + stats.norm.cdf(a - X) + np.arcsinh(X)


# With a at the middle of its range, 3.
MEANINGS = {
    "functions": (line(model=formula(TEXT, a=[2, 4])), spelled_out(3)),
    "logistic chance": (line(model=formula("1/(1 + e^(a - 9x))", a=[2, 4]), output=CLASSES), 9 * X - 3),
    "other chance": (
        line(model=formula("0.1 + 0.8x/(a + x)", a=[2, 4]) | {"gives": "chance"}, output=CLASSES),
        special.logit(0.1 + 0.8 * X / (3 + X)),
    ),
}


@pytest.mark.parametrize("name", MEANINGS)
def test_the_model_and_its_python_exports_agree_with_scipy(name):
    scene, expected = MEANINGS[name]
    model = prepare(scene)
    np.testing.assert_allclose(
        model.functions(np.zeros((1, 1))).predict(X)[0], expected, rtol=1e-5, atol=1e-5
    )
    for library in ("numpyro", "pymc"):
        exec(prior_code(next(stream(model)), library), exported := {"__name__": "exported"})
        found = exported["formula"](exported["as_array"](X), 3.0)
        found = found.eval(mode="FAST_COMPILE") if library == "pymc" else found
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)


def test_a_function_can_give_a_chance_that_starts_at_zero():
    own = {
        "function": lambda x, a: x / (a + x),
        "parameters": [{"name": "a", "range": [2, 4]}],
        "gives": "chance",
    }
    model = prepare(line(model=own, output=CLASSES))
    assert not model.warnings
    log_odds = model.functions(np.zeros((1, 1))).predict(X)[0]
    np.testing.assert_allclose(special.expit(log_odds), X / (3 + X), atol=1e-6)


@pytest.mark.long
def test_stans_compiler_takes_every_function(tmp_path):
    home = require(os.environ.get("CMDSTAN"), "CmdStan is needed: see docs/architecture.md.")
    text = TEXT + " + log2(a) + log1p(a) + expm1(a) + acos(a) + atan(a) + sinh(a) + cosh(a) + atanh(a)"
    written = source(parse(text, ["x", "a"]), {"x": "x", "a": "a"}, "stan")
    (tmp_path / "f.stan").write_text(f"functions {{ real f(real x, real a) {{ return {written}; }} }}")
    subprocess.run([f"{home}/bin/stanc", "f.stan"], cwd=tmp_path, check=True)


@pytest.mark.long
@pytest.mark.parametrize(("text", "truth", "x", "y"), TEXTBOOK[:2])
def test_a_textbook_curve_is_recovered_with_untouched_ranges(text, truth, x, y):
    data = rows_of(text, truth, x, 0.02 * np.ptp(y))
    result = priorpad.run(on_axes(text, x, y, data=data, inference={"compare": False}))
    draws = result.posterior.parameters[list(truth)]
    assert result.converged and not result.warnings
    assert (np.abs(draws.mean() - pd.Series(truth)) < 4 * draws.std()).all()
