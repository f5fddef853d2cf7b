"""Which dollar signs in a label are mathematics."""

import pytest

from priorpad.dashboard.plots.renderers.mathematics import for_matplotlib, for_plotly, unset_mathematics


@pytest.mark.parametrize(
    "label", ["$2x$", "$ax+b$", "$x$", "CO$_2$", "m$^2$", r"$\theta_1$ (deg)", "$f(x)/g(x)$"]
)
def test_mathematics_is_typeset(label):
    assert for_matplotlib(label) == label


@pytest.mark.parametrize(
    "name",
    [
        "$5 to $10",
        "$5-$10",
        "cost_$_and_price_$",
        "spend_$5_to_$k",
        "R$_2020/US$",
        "US$/A$",
        "price($/kg)_cost($)",
        "5$-10$",
        "$5k-$x",
    ],
)
def test_amounts_of_dollars_stay_text(name):
    assert for_matplotlib(name) == name.replace("$", r"\$") and unset_mathematics([name]) == []


@pytest.mark.parametrize("text", ["cost ($) in ($)", "$5 to $6", r"$\nonsense{$", "a_b $ c^d $"])
def test_dollars_that_are_no_mathematics_stay_text(text):
    assert for_matplotlib(text) == text.replace("$", r"\$") and for_plotly(text) == text


def test_mathematics_becomes_letters_and_scripts_in_html():
    assert for_plotly(r"rate $\theta_1^{2}$ &lt;b&gt;") == "rate θ<sub>1</sub><sup>2</sup> &lt;b&gt;"


def test_short_commands_get_the_names_that_matplotlib_knows():
    assert for_matplotlib(r"$x \le 2 \ge \left(y\right)$") == r"$x \leq 2 \geq \left(y\right)$"
