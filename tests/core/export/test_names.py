"""Users' names, where they meet each other, ours and a language's words."""

import json
import os
import subprocess

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpyro.infer import Predictive

import priorpad
from priorpad.core.export.formula_source import identifiers
from tests.programs import require
from tests.scenes import formula, line
from tests.test_export import loaded

LABELS = ["A+", "A-", "A/B", "A_B"]
WORDS = {"lower": [1, 2], "weights": [3, 4], "value": [5, 6], "value_": [7, 8]}


@pytest.fixture(scope="module")
def grouped():
    model = formula(
        "k * draw + lower + weights + value + value_", k={"range": [0, 1], "by": "chain"}, **WORDS
    )
    inputs = [{"name": "draw", "range": [0, 1]}, {"name": "chain", "categories": LABELS}]
    return priorpad.run(line(inputs=inputs, output={"name": "distribution", "range": [0, 30]}, model=model))


@pytest.mark.parametrize(
    "expected",
    [
        {"k[A+]": "k_A_plus", "k[A-]": "k_A_minus", "k[A]": "k_A"},
        {"age=<18": "age_below_18", "age=18-25": "age_18_25", "dose=-1": "dose_minus_1"},
        {"β": "beta", "durée": "duree", "2nd": "v_2nd"},
        {"a b": "a_space_b", "a.b": "a_full_stop_b", "a_b": "a_b"},
        {"k[a]": "k_a_v2", "k_a": "k_a", "lambda": "lambda_", "upper": "upper_"},
    ],
)
def test_identifiers_keep_what_tells_names_apart(expected):
    assert identifiers(list(expected)) == expected


@given(st.lists(st.text(min_size=1) | st.text("in_ +[]", min_size=1), unique=True, max_size=8))
def test_any_names_become_distinct_identifiers(names):
    found = list(identifiers(names).values())
    assert len({each.rstrip("_") for each in found}) == len(names)
    assert all(each.isascii() and each[0].isalpha() and "__" not in each for each in found)
    compile(f"def f({', '.join(found)}): pass", "names", "exec")


def test_each_label_has_a_parameter_of_its_own_in_all_that_is_taken_away(grouped):
    summary = json.loads(json.dumps(grouped.summary, allow_nan=False))
    assert list(summary["named_priors"]["parameters"]) == [*(f"k[{label}]" for label in LABELS), *WORDS]
    assert "k[A-] ~ Uniform(0, 1)" in priorpad.export(grouped, "record")
    model = loaded(priorpad.export(grouped, "numpyro"))["model"]
    drawn = Predictive(model, num_samples=5)(jax.random.key(0), np.array([[1.0, 0, 1, 0, 0]]))
    terms = ["f_k_A_minus", "f_lower", "f_weights_v2", "f_value", "f_value_v2"]
    np.testing.assert_allclose(drawn["f"][:, 0], sum(drawn[name] for name in terms))


def test_our_columns_make_way_for_the_users(grouped):
    header = priorpad.export(grouped, "csv").splitlines()[0].split(",")
    assert header[:4] == ["distribution_", "chain", "draw_", "draw"] and header[-1] == "distribution"
    prior = grouped.to_arviz()["prior"]
    kept = {name: prior[name].values.ravel() for name in prior.data_vars if name != "distribution"}
    np.testing.assert_array_equal(pd.DataFrame(kept), grouped.prior.parameters)
    assert list(kept)[2:4] == ["k[A_B]_", "k[A_B]"]


@pytest.mark.long
def test_stans_compiler_takes_the_names(grouped, tmp_path):
    require(os.environ.get("CMDSTAN"), "CmdStan is not installed. docs/architecture.md says how to.")
    names = [
        "N",
        "z",
        "f",
        "e",
        "pi",
        "gamma",
        "class",
        "real",
        "a_lpdf",
        "a_rng",
        "lp__",
        "formula",
        "β",
        "fmin",
    ]
    text = " + ".join(f"min(`{name}`, x)" for name in names)
    awkward = priorpad.run(line(model=formula(text, **{name: [0, 1] for name in names})))
    assert "real f_k_A_minus;" in priorpad.export(grouped, "stan")
    for result in (grouped, awkward):
        (tmp_path / "prior.stan").write_text(priorpad.export(result, "stan"), encoding="utf-8")
        subprocess.run([f"{os.environ['CMDSTAN']}/bin/stanc", "prior.stan"], cwd=tmp_path, check=True)
