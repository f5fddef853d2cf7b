"""A log axis that holds 0."""

import numpy as np
import pytest

import priorpad
from priorpad.core.scene import Scaling
from tests.scenes import interval, line, rows

DOSE = {"name": "x", "scale": "log"}
ROWS = rows((0, 1), (5, 3), (50, 6), (400, 8))


def test_it_is_logarithmic_above_its_break_and_smooth_across_it():
    scaling = Scaling.of([(0, 400)], [True], [2.5])
    assert scaling.to_user([-1, 1]).tolist() == [0, pytest.approx(400)]
    assert np.ptp(np.diff(scaling.to_scaled([4, 40, 400]))) < 1e-12
    scaled = np.linspace(-1, 1, 2_001)
    user = scaling.to_user(scaled)
    np.testing.assert_allclose(scaling.to_scaled(user), scaled, atol=1e-9)
    np.testing.assert_allclose(np.gradient(user, scaled)[1:-1], scaling.rate(scaled)[1:-1], rtol=2e-3)


def test_the_break_is_written_out_and_stays_when_the_rows_change():
    saved = priorpad.load(line(interval(0, 0, 2, 0.9), inputs=[DOSE], data=ROWS)).to_dict()
    assert saved["inputs"] == [DOSE | {"range": [0, 400], "linear_below": 2.5}]
    assert priorpad.load(saved | {"data": rows((0.1, 1))}).to_dict()["inputs"] == saved["inputs"]
    assert (
        priorpad.load(saved | {"inputs": [saved["inputs"][0] | {"scale": None}]}).inputs[0].linear_below
        is None
    )


def test_zero_can_be_asked_about_only_where_the_axis_holds_it():
    result = priorpad.run(line(inputs=[DOSE], data=ROWS | {"hidden": True}))
    at_zero, beside = result.prior.predict([0, 1e-6]).T
    np.testing.assert_allclose(at_zero, beside, atol=1e-3)
    assert result.ask("y at 0")["prior"]["quantiles"]["50%"] == pytest.approx(np.median(at_zero))
    with pytest.raises(priorpad.InputError, match="nothing below zero"):
        result.prior.predict([-1])
    with pytest.raises(priorpad.InputError, match="only where its range starts at 0"):
        priorpad.run(line(inputs=[DOSE | {"range": [1, 400]}])).prior.predict([0])
