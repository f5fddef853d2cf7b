"""Can the simulator make the observed values? Each is set among simulations from the posterior."""

from dataclasses import replace

import numpy as np

from ..errors import listed, quote
from ..wording import rounded
from .result import SimulatorResult

_SIMULATIONS = 500
_MOST_NAMED = 4


def with_predictive_check(run: SimulatorResult) -> SimulatorResult:
    """The run with its `check`, and a warning for the values that lie well outside all simulations."""
    problem = run.problem
    rng = problem.rng("predict", 2)
    thetas = run.posterior.resample(_SIMULATIONS, rng)
    if problem.scene.inputs:
        simulated = problem.replicates(thetas, rng)
    else:  # the rows are all alike, and share their simulations
        simulated = np.tile(problem.simulate(thetas, np.zeros((1, 0)), rng)[:, 0], len(problem.observed))
    simulated = simulated[np.isfinite(simulated).all(axis=1)]
    if not len(simulated):
        return run
    observed = problem.observed.ravel()
    # A count that equals the observed one is half below it.
    shares = np.mean(simulated < observed, axis=0) + np.mean(simulated == observed, axis=0) / 2
    low, middle, high = np.quantile(simulated, [0, 0.5, 1], axis=0)
    # Among many values, some lie a little outside by chance.
    reach = 1.25 + 0.05 * np.log(len(observed))
    slack = 1e-6 * np.abs(observed)
    outside = (observed > middle + reach * (high - middle) + slack) | (
        observed < middle - reach * (middle - low) - slack
    )
    names = problem.value_names
    cases = [
        f"{quote(names[i])} is {rounded(observed[i])}, against {rounded(low[i])} to {rounded(high[i])}"
        for i in np.flatnonzero(outside)
    ]
    if not cases:
        return replace(run, check=shares)
    warning = (
        "The simulator cannot make the observed values, going by "
        f"{len(simulated)} simulations from the posterior: {listed(cases, _MOST_NAMED)}. "
        "Check the observation and its units, widen the prior, or change the model."
    )
    return replace(run, check=shares, notes=(warning, *run.notes))
