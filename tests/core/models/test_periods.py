"""An input that repeats: its checks, its beliefs, and the places at which it is drawn."""

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.run import prepare
from priorpad.dashboard.plots.section import Section
from tests.scenes import flat, formula, line, rises

DAYS = {"rows": [{"x": f"202{n}-03-14", "y": n} for n in range(4)]}


def cyclic(*beliefs, cycles=20, **more):
    return line(*beliefs, inputs=[{"name": "x", "range": [0, cycles], "period": 1}], **more)


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (line(inputs=[{"name": "x", "categories": ["a", "b"], "period": 2}]), "'x' is a category"),
        (line(inputs=[{"name": "x", "range": [1, 9], "scale": "log", "period": 2}]), "log axis"),
        (cyclic(cycles=5_000), "5000 periods of 1; the limit is 400"),
        (cyclic(cycles=0.01), "too short to show a period of 1"),
        (line(inputs=[{"name": "x", "period": 7}], data=DAYS), "3 years long.*period is in years"),
        (cyclic(network={}), "the network cannot be made to repeat"),
        (cyclic(model=formula("a * x", a=[0, 1])), "the formula cannot be made to repeat"),
    ],
)
def test_a_period_that_cannot_be_honoured_is_refused(scene, message):
    with pytest.raises(priorpad.InputError, match=rf"^inputs\[0].period: .*{message}"):
        priorpad.load(scene)


@pytest.mark.parametrize("cycles", [3, 64, 128, 256])
@pytest.mark.parametrize("belief", [flat(), {"type": "range", "high": 7}, rises("sin(2 * pi * x)")])
def test_a_beliefs_points_and_the_plots_meet_every_phase(belief, cycles):
    model = prepare(cyclic(belief, cycles=cycles))
    phases = np.sort(model.units.inputs.to_user(model.clauses[0].rows[:, :1])[:, 0] % 1)
    assert np.diff(phases, append=phases[0] + 1).max() < 1 / 30 and not model.findings
    assert np.diff(Section.of(model).ticks(128)[:, 0]).max() < 1 / 5


@pytest.mark.parametrize(
    ("beliefs", "numbers"),
    [
        ([rises()], [1]),
        ([rises("-x", [3.2, 4.2])], [1]),
        ([rises(span=[3.1, 3.9])], None),
        ([rises(span=[3, 3.5]), rises("-x", [11.2, 11.7])], [1, 2]),
        ([rises(span=[3, 3.5]), rises("-x", [11.5, 12])], None),
    ],
)
def test_directions_conflict_round_the_cycle(beliefs, numbers):
    found = prepare(cyclic(*beliefs)).findings
    assert [each.evidence["beliefs"] for each in found] == ([numbers] if numbers else [])


@pytest.mark.long
def test_a_belief_about_one_cycle_holds_in_all_and_the_fit_goes_on_beyond_the_rows():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 20, 200)
    rows = pd.DataFrame({"x": x, "y": 5 - 3 * np.cos(2 * np.pi * x) + rng.normal(0, 0.5, 200)})
    result = priorpad.run(cyclic(rises(span=[7.05, 7.45]), data={"rows": rows}))
    assert result.converged and result.summary["terms"]["effects"] == {"x": "cycle"}
    assert result.posterior.predict([30, 30.25, 30.5]).mean(axis=0) == pytest.approx([2, 5, 8], abs=0.3)
    assert np.mean(np.diff(result.prior.predict([15.05, 15.45])) > -0.1) > 0.97
    assert result.ask("x where y is 5")["posterior"]["quantiles"]["50%"] == pytest.approx(0.25, abs=0.02)
