"""Ranges that nobody has touched hold the curve that the axes, the statements or the rows call for."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import priorpad
from priorpad.core.editing import edits, formulas
from priorpad.core.formula import evaluate, parse
from tests.scenes import interval, line, rises

EMAX = "E0 + Emax*x/(ED50 + x)"
# The formula, its true parameters, and the axes.
TEXTBOOK = [
    (EMAX, {"E0": 10, "Emax": 70, "ED50": 15}, (0, 100), (0, 100)),
    ("b + t*x^n/(h^n + x^n)", {"b": 90, "t": -80, "h": 30, "n": 2}, (0, 100), (0, 100)),
    ("b + (t - b)/(1 + 10^((L - x)*n))", {"b": 5, "t": 95, "L": -7, "n": 1.2}, (-10, -4), (0, 100)),
    ("V*x/(K + x)", {"V": 210, "K": 6e-9}, (0, 1e-7), (0, 220)),
    ("A*e^(-k*x)", {"A": 800, "k": 0.3}, (0, 24), (0, 1_000)),
    ("c + A*exp(-x/tau)", {"c": 20, "A": 60, "tau": 90}, (0, 600), (0, 100)),
    ("K/(1 + exp(-r*(x - m)))", {"K": 300, "r": 0.03, "m": 1950}, (1790, 2020), (0, 350)),
    ("A*exp(-b*exp(-c*x))", {"A": 50, "b": 5, "c": 0.2}, (0, 30), (0, 60)),
    ("a*x^b", {"a": 70, "b": 0.75}, (1, 500), (0, 8_000)),
    ("a + b*x + c*x²", {"a": 10, "b": 0.3, "c": -0.0005}, (0, 400), (0, 100)),
    ("A*exp(-(x - m)²/(2*s²))", {"A": 0.8, "m": 520, "s": 25}, (400, 700), (0, 1)),
    ("L*(1 - exp(-k*(x - t0)))", {"L": 90, "k": 0.25, "t0": -0.8}, (0, 15), (0, 100)),
]


def on_axes(text, x=(0, 100), y=(0, 100), *beliefs, **more):
    axes = {"inputs": [{"name": "x", "range": x}], "output": {"name": "y", "range": y}}
    return line(*beliefs, **axes | {"model": {"formula": text}} | more)


def ranges(scene):
    return {each.name: each.range for each in priorpad.load(scene).model.parameters}


def left_out(truth, spans):
    return {name: spans[name] for name, value in truth.items() if not spans[name][0] < value < spans[name][1]}


def rows_of(text, truth, x, noise):
    places = np.linspace(*x, 40)
    y = evaluate(parse(text, ["x", *truth]), truth | {"x": places})
    return {"rows": pd.DataFrame({"x": places, "y": y + np.random.default_rng(0).normal(0, noise, 40)})}


@pytest.mark.parametrize(("text", "truth", "x", "y"), TEXTBOOK)
def test_the_axes_alone_leave_room_for_the_ordinary_curve(text, truth, x, y):
    assert not left_out(truth, ranges(on_axes(text, x, y)))


@pytest.mark.parametrize(
    ("text", "truth", "x", "noise"),
    [
        ("A*exp(-E/(8.314*x))", {"A": 1e9, "E": 5e4}, (280, 350), 0.3),
        ("c + A*sin(w*x)", {"c": 1, "A": 2, "w": 1.3}, (0, 30), 0.2),
        (EMAX, {"E0": 0, "Emax": 900, "ED50": 800}, (0, 100), 0.05),
    ],
)
def test_rows_lead_far_beyond_the_ordinary(text, truth, x, noise):
    assert not left_out(truth, ranges(on_axes(text, x, None, data=rows_of(text, truth, x, noise))))


def test_names_play_no_part_and_a_scale_stays_positive():
    found = ranges(on_axes(EMAX))
    assert list(found.values()) == list(ranges(on_axes("ED50 + E0*x/(Emax + x)")).values())
    assert found["ED50"][0] >= 0


def test_each_label_and_each_class_is_reached():
    x = np.tile(np.linspace(0, 100, 30), 2)
    rows = pd.DataFrame({"x": x, "g": np.repeat(["a", "b"], 30), "y": 90 * x / (np.repeat([5, 700], 30) + x)})
    model = {"formula": "V*x/(K + x)", "parameters": ["V", {"name": "K", "by": "g"}]}
    found = ranges({"inputs": ["x", "g"], "output": {"name": "y"}, "data": {"rows": rows}, "model": model})
    assert not left_out({"K": 5}, found) | left_out({"K": 700}, found)
    shares = pd.DataFrame({"x": x, "y": np.round(200 * expit(0.8 * (x - 40))), "n": 200})
    output = {"name": "y", "type": "proportion", "trials": "n"}
    found = ranges(on_axes("plogis(a + b*x)", output=output, data={"rows": shares}))
    assert not left_out({"a": -32, "b": 0.8}, found)


def test_statements_are_within_reach():
    # Only a decay of 2 or more falls from 80 to 10 by x = 1.
    stated = [interval(0, 80, 100, 0.9), interval(1, 5, 10, 0.9)]
    assert ranges(on_axes("A*exp(-k*x)"))["k"][1] < 2
    assert not left_out({"A": 90, "k": 2.5}, ranges(on_axes("A*exp(-k*x)", (0, 100), (0, 100), *stated)))


@pytest.mark.parametrize("name", ["Hill", "Emax", "logistic"])
def test_a_listed_curve_can_fall(name):
    scene = formulas.with_usual_formula(priorpad.load(line(rises("-x"))), name)
    assert not left_out({"base": 9, "top": -8}, ranges(scene))


def test_an_untouched_range_follows_and_a_touched_one_stays():
    scene = formulas.with_formula(priorpad.load(line()), EMAX)
    assert priorpad.load(scene.to_dict()) == scene
    by_hand = scene.to_dict()
    by_hand["model"]["parameters"][0]["range"] = [1, 2]
    for touched in (formulas.with_prior(scene, "E0", {"range": [1, 2]}), priorpad.load(by_hand)):
        wider = edits.update(touched, "output", range=[0, 5_000])
        assert ranges(wider)["E0"] == (1, 2) and ranges(wider)["Emax"][1] > 5_000
        assert ranges(formulas.with_prior(wider, "E0", {}))["E0"][1] > 4_000


def test_hidden_rows_do_not_show_in_a_range():
    data = rows_of(EMAX, {"E0": 0, "Emax": 900, "ED50": 800}, (0, 100), 0.05)
    assert ranges(on_axes(EMAX, data=data | {"hidden": True})) == ranges(on_axes(EMAX))


def test_a_function_needs_its_priors():
    with pytest.raises(priorpad.InputError, match="each with a prior"):
        priorpad.load(line(model={"function": lambda x, a: a * x, "parameters": ["a"]}))
