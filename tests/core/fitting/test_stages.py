"""What a run spares its user: fits that it has made before, and those that cannot converge."""

import numpy as np
import pytest

import priorpad
from priorpad.core.fitting.draws import forget_fits, kept_fit
from priorpad.core.fitting.stages import Stages
from priorpad.core.run import prepare
from tests.scenes import flat, line, rises, rows

DATA = rows((1, 2.1), (3, 3.9), (6, 5.2), (8, 7.7))


def with_data(*beliefs, **more):
    return line(*beliefs, **{"data": DATA, "network": {"wiggle": 1}, "seed": 16} | more)


@pytest.mark.long
def test_the_fit_to_the_data_alone_is_made_again_only_when_it_would_differ():
    forget_fits()
    first = priorpad.run(with_data(rises(strength=1)))
    edited = priorpad.run(with_data(flat(span=[9, 10], strength=1), rises(strength=2)))
    assert "data_alone" in first.timing and "data_alone" not in edited.timing
    assert edited.data_alone.model is edited.model and len(edited.data_alone.holding) == 2
    # It is the very posterior of the scene without beliefs.
    bare = priorpad.run(with_data())
    np.testing.assert_array_equal(edited.data_alone.predict([2, 9]), bare.posterior.predict([2, 9]))


@pytest.mark.parametrize(
    "change",
    [
        {"data": rows((1, 2.1), (3, 3.9), (6, 5.2), (8, 7.8))},
        {"seed": 17},
        {"network": {"wiggle": 2}},
        {"output": {"name": "y", "range": [0, 10], "noise": 1}},
        {"inference": {"method": "vi"}},
    ],
)
def test_any_other_edit_finds_no_kept_fit(change):
    if kept_fit(prepare(with_data())) is None:
        priorpad.run(with_data())
    assert kept_fit(prepare(with_data(rises())))
    assert kept_fit(prepare(with_data(rises(), **change))) is None


def test_holding_rows_out_does_not_take_a_sketchs_prior_away():
    scene = with_data(rises(), inference={"method": "map"}, evaluation={"holdout": 0.25})
    assert "prior" in Stages(prepare(scene)).latest


def test_a_table_whose_prior_waits_is_fitted_without_each_belief_if_it_asks():
    table = [{"x": x, "g": "ab"[x % 2], "y": x} for x in range(10)]
    beliefs = rises(strength=1), flat(span=[9, 10], strength=1)
    inference = {"method": "map", "max_iterations": 10, "influence": True}
    parts = {"inputs": [{"name": "x", "range": [0, 10]}, "g"], "data": {"rows": table}}
    stages = Stages(prepare(line(*beliefs, **parts, network={"hidden": []}, inference=inference)))
    while names := stages.open():
        stages.advance(names[0])
    assert set(stages.latest) == {"posterior", "data_alone", "without belief 1", "without belief 2"}


@pytest.mark.long
def test_a_run_that_cannot_converge_stops_early_and_names_what_to_change():
    x = np.linspace(0, 10, 40)
    output = {"name": "y", "range": [-1, 1], "noise": 1e-4}
    data = rows(*zip(x, np.sin(3.6 * x), strict=True))
    result = priorpad.run(line(rises(strength=1e6), data=data, output=output, network={"hidden": [8]}))
    said = next(text for text in result.warnings if text.startswith("The posterior has not converged"))
    assert "stopped early" in said and "a larger noise level, as the fit misses" in said
    assert "the usual firm strength for belief 1" in said and "larger budget" not in said
    assert not result.converged and len(result.posterior.functions) == 800
    assert np.isfinite(result.posterior.predict(x)).all()
    assert all(len(draws.history.values) <= 200 for draws in result.fitted.values() if not draws.converged)
