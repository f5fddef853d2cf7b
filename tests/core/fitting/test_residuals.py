import numpy as np
import pandas as pd
import pytest

from priorpad.core.fitting.residuals import fit_of
from priorpad.core.run import prepare

ROWS = 20_000


@pytest.mark.parametrize(
    ("keys", "log"),
    [({"smooth": {}}, False), ({"smooth": {}}, True), ({"model": {"formula": "a + b * x"}}, False)],
)
def test_a_large_tables_noise_is_that_of_all_its_rows(keys, log):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, ROWS)
    y = 2 + x / 5 + rng.normal(0, 0.3, ROWS)
    rows = pd.DataFrame({"x": x, "y": np.exp(y) if log else y})
    output = {"name": "y", "scale": "log" if log else "linear", "noise_varies": False, "heavy_tails": False}
    model = prepare({"inputs": ["x"], "output": output, "data": {"rows": rows}} | keys)
    # As a posterior's do, the draws differ by far less than the noise.
    functions = model.functions(
        rng.normal(0, 0.1, model.scales.size) + rng.normal(0, 1e-4, (3, model.scales.size))
    )
    straight = np.log if log else np.asarray
    exact = np.mean((straight(functions.values(model.data.x)) - straight(model.data.y)) ** 2, axis=1)

    fit = fit_of(model, functions)
    assert fit.mean_squares() == pytest.approx(exact, rel=1e-4)
    error = np.sqrt(exact.mean() / (2 * ROWS))
    wanted = np.sqrt(exact.mean()) + 1.645 * error * np.array([-1, 1])
    assert model.likelihood.noise_summary(fit)["interval_90"] == pytest.approx(wanted, abs=0.3 * error)
