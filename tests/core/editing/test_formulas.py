import numpy as np
import pytest

import priorpad
from priorpad.core.editing import formulas
from priorpad.core.editing.formulas import USUAL
from priorpad.core.editing.rows import set_axes
from priorpad.core.editing.tables import Columns, for_sketch
from priorpad.core.models.kinds.formula import free_values
from priorpad.core.scene.data import Data
from tests.scenes import EMAX, line, plane, rises

AXES = {
    "usual": line(),
    "years": line(
        inputs=[{"name": "half", "range": [1990, 2020]}], output={"name": "y", "range": [-300, -100]}
    ),
    "molar": line(inputs=[{"name": "dose (M)", "range": [1e-9, 1e-5], "scale": "log"}]),
    "counts": line(output={"name": "y", "type": "count", "range": [0, 50]}),
    "classes": plane(output={"name": "z", "type": "classification"}),
}


def share_in_view(scene):
    values = free_values(scene.model.formula, scene.model.parameters, scene)
    assert np.isfinite(values).all()
    return np.mean(np.abs(scene.output_scaling.to_scaled(values)) < 1)


@pytest.mark.parametrize("axes", AXES)
@pytest.mark.parametrize("name", USUAL)
def test_a_usual_curve_is_defined_and_in_view(name, axes):
    scene = formulas.with_usual_formula(priorpad.load(AXES[axes]), name)
    starts_at_zero = name in ("Michaelis–Menten", "Gompertz") and axes == "years"
    assert share_in_view(scene) > 0.25 or starts_at_zero


@pytest.mark.parametrize(
    "text", ["y = a + b*x", "a*exp(-k*x)", "a + b*x + 2e-1c*x^2", "K/(1 + exp(-r*(x - m)))", "a*x^b"]
)
def test_a_typed_formula_gets_ranges_that_keep_it_in_view(text):
    axes = line(inputs=[{"name": "x", "range": [0, 400]}], output={"name": "y", "range": [0, 100]})
    assert share_in_view(formulas.with_formula(priorpad.load(axes), text)) > 0.4


@pytest.mark.parametrize(
    ("text", "formula", "names"),
    [
        ("f(x) = a * e^x", "a * e^x", "a"),
        ("f(t) = a + b*t²", "a + b*x²", "a b"),
        ("y ~ a * log10(x + 1)", "a * log10(x + 1)", "a"),
        ("=a*EXP(-b*x)", "a*EXP(-b*x)", "a b"),
        ("log(y) = a + b*x", "exp(a + b*x)", "a b"),
        ("d / (1 + (x/e)^b)", "d / (1 + (x/e)^b)", "d e b"),
        ("min + (max - min) * x/10", "min + (max - min) * x/10", "min max"),
    ],
)
def test_a_formula_means_the_same_on_the_page_and_in_a_scene(text, formula, names):
    typed = formulas.with_formula(priorpad.load(line()), text).model
    assert (typed.formula, typed.names) == (formula, tuple(names.split()))
    assert priorpad.load(line(model={"formula": text})).model == typed


def test_a_parameter_named_e_keeps_its_meaning():
    scene = priorpad.load(line(model={"formula": "e^x", "parameters": [{"name": "e", "range": [1, 1.1]}]}))
    assert free_values("e^x", scene.model.parameters, scene).max() < 1.1**10
    assert formulas.with_formula(scene, "c + e^x").model.names == ("c", "e")
    other = formulas.with_formula(scene, "x / (e + x)")
    assert formulas.with_formula(other, "c * e^-x").model.names == ("c",)


def test_what_a_formula_gives_follows_it_until_the_user_says():
    scene = priorpad.load(line(output={"name": "y", "type": "classification"}))
    for text, gives in [
        ("plogis(a + b*x)", "chance"),
        ("a + b*x", "log-odds"),
        ("logit(p) = a + b*x", "chance"),
        ("c + (1 - c) / (1 + e^(-a*x))", "chance"),
        ("a*x", "log-odds"),
    ]:
        scene = formulas.with_formula(scene, text)
        assert scene.model.gives == gives
    assert formulas.with_formula(formulas.with_gives(scene, "chance"), "a*x + c").model.gives == "chance"
    with pytest.raises(priorpad.InputError, match="for classes and proportions"):
        priorpad.load(line(model={"formula": "a*x", "gives": "chance"}))


def test_retyping_keeps_the_priors_and_beliefs_and_refuses_by_cause():
    scene = priorpad.load(line(rises(), model=EMAX))
    changed = formulas.with_formula(scene, "top * x^n / (half^n + x^n)")
    assert changed.model.names == ("top", "n", "half")
    assert changed.model.parameters[::2] == scene.model.parameters[1:]
    assert changed.beliefs == scene.beliefs
    for text, message in [
        ("a * dose", "uses no input"),
        ("2x", "needs 1 to"),
        ("a * gamma(x)", "unknown function"),
        ("a * exp(-kx) + x", r"Write k\*x"),
        ("sqrt(y) = a * x", "Solve it for y"),
        ("a(x + 1)", "to multiply"),
    ]:
        with pytest.raises(priorpad.InputError, match=message):
            formulas.with_formula(scene, text)


def test_the_formula_and_questions_follow_new_names_and_new_columns():
    scene = priorpad.load(line(model=EMAX, questions=["x where y is 5", "y at 2 minus y at 0"]))
    renamed = set_axes(scene, [{"name": "my dose"}], {"name": "effect"})
    assert renamed.model.formula == "base + top * `my dose` / (half + `my dose`)"
    assert renamed.questions == ("my dose where effect is 5", "effect at 2 minus effect at 0")
    table = Data(csv="t,u,y\n1,1,2\n2,5,3\n3,2,5").table
    moved = for_sketch(scene, table, Columns(["t"], "y"))
    assert moved.scene().model.formula == "base + top * t / (half + t)"
    dropped = for_sketch(scene, table, Columns(["t", "u"], "y"))
    assert dropped.scene().model.name == "smooth"
    assert any("takes the place of the formula" in text for text in dropped.consequences)
