import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priorpad import InputError
from priorpad.core.formula import evaluate, parse, rename

VALUES = {"x": 2.0, "y": 3.0, "bill length": 5.0, "order": 7.0, "θ₁": 0.5, "m²": 11.0}


def value(text):
    return float(evaluate(parse(text, list(VALUES)), VALUES))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -4),
        ("x^-1.3", 2**-1.3),
        ("x^y^2", 512),
        ("x**y", 8),
        ("4x", 8),
        ("4x^2", 16),
        ("-4x", -8),
        ("2(x+1)", 6),
        ("2(x+1)^2", 18),
        ("2sin(pi/2)", 2),
        ("4x/2", 4),
        ("1e-3", 0.001),
        ("2e2x", 400),
        ("2exp(0)", 2),
        ("8/x/2", 2),
        ("x - y - 1", -2),
        ("1 < x < y", 1),
        ("y > x > 2", 0),
        ("not x > y and y == 3 or x < 0", 1),
        ("(x > 1) + (y > 1)", 2),
        ("-(x > 1)", -1),
        ("where(x > y, 1, log(y))", math.log(3)),
        ("min(y, 7, x) + max(x, y)", 5),
        ("atan2(y, x)", math.atan2(3, 2)),
        ("`bill length` + order + θ₁", 12.5),
        ("10^10^10", math.inf),
        ("e^x", math.exp(2)),
        ("2e^{-x}", 2 * math.exp(-2)),
        ("3x² - x⁻¹ + (x + y)³", 136.5),
        ("m² + x¹⁰", 1_035),
        ("log10(1000) + log2(8) + ln(e) + log(81, y)", 11),
        ("pow(x, y) + POWER(y, x)", 17),
        ("EXP(x) + np.exp(y)", math.exp(2) + math.exp(3)),
        ("plogis(x)", 1 / (1 + math.exp(-2))),
        ("plogis(-1000) + expit(1000)", 1),
        ("logit(0.8)", math.log(4)),
        ("pnorm(x)", (1 + math.erf(2**0.5)) / 2),
        ("√(8x) ÷ [x – 4]", -2),
        ("ifelse(x > y, 1, asin(1))", math.pi / 2),
    ],
)
def test_values(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1/2x", "ambiguous"),
        ("1/-2(x+1)", "ambiguous"),
        ("x^2y", "ambiguous"),
        ("", "empty"),
        ("x +", "missing something"),
        ("(x", "closing bracket"),
        ("x y", "character 3"),
        ("x = 1", "=="),
        ("ordr", "Did you mean 'order'"),
        ("sinn(x)", "Did you mean 'sin'"),
        ("LOG(x)", "log10 or ln"),
        ("gamma(x)", "unknown function"),
        ("1/2x²", "ambiguous"),
        ("x(y)", "not a function"),
        ("sin", "is a function"),
        ("atan2(x)", "takes 2"),
        ("1e999", "too large"),
        ("__import__('os')", "unexpected"),
        ("x.real", "unexpected"),
        ("x+" * 300 + "x", "limit is 500"),
        ("(" * 60 + "x" + ")" * 60, "limit is 40"),
        ("-" * 499 + "x", "limit is 40"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        value(text)


def test_the_longest_flat_sum_is_within_the_limits():
    assert value("+".join("x" * 250)) == 500


@given(st.text("xy0123.e+-*/^()<>=, `andortsi", max_size=20))
def test_any_text_gives_a_value_or_an_input_error(text):
    try:
        result = evaluate(parse(text, ["x", "y"]), {"x": np.ones(3), "y": np.zeros(3)})
    except InputError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert np.shape(result) in ((), (3,))


def test_renaming_touches_variables_only():
    assert rename("2x + max(x, y)", {"x": "e1", "y": "a b", "max": "no"}) == "2 e1 + max(e1, `a b`)"
    assert rename("x - y", {"x": "y", "y": "x"}) == "y - x"
    assert rename("x² + m²", {"x": "t", "m²": "area"}) == "t² + area"
