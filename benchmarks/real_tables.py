"""The classic tables of PRIORPAD_TEST_DATA/real, each with a model, and the scores of predictions."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from benchmarks.data import DATA
from priorpad.core.arrays import Floats
from priorpad.core.checks.leave_one_out import within_middle_90
from priorpad.core.checks.noise import adopt_noise
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.posteriors import data_alone, posterior
from priorpad.core.fitting.residuals import fit_of
from priorpad.core.likelihoods.base import Sites
from priorpad.core.run import prepare


class Case(NamedTuple):
    inputs: list[str]
    output: dict[str, Any]  # chosen on the whole table
    guide: str | None  # of the obvious monotone belief
    log_input: bool = False


CASES = {
    "auto": Case(["horsepower", "weight"], {"name": "mpg", "scale": "log"}, "-weight"),
    "dnase": Case(
        ["concentration"], {"name": "density", "noise_varies": True}, "concentration", log_input=True
    ),
    "doctors": Case(["age", "smoker"], {"name": "deaths", "type": "count", "exposure": "years"}, "age"),
    "gag": Case(["age"], {"name": "gag", "scale": "log"}, "-age"),
    "mcycle": Case(["time"], {"name": "acceleration", "noise_varies": True}, None),
    "menarche": Case(["age"], {"name": "reached", "type": "proportion", "trials": "girls"}, "age"),
    "nitrofen": Case(["concentration"], {"name": "offspring", "type": "count"}, "-concentration"),
    "phones": Case(["year"], {"name": "calls", "heavy_tails": True}, "year"),
    "puromycin": Case(["concentration", "state"], {"name": "rate"}, "concentration"),
    "wage": Case(["age"], {"name": "wage", "scale": "log"}, None),
}


class Scores(NamedTuple):
    """For each held-out row."""

    log_score: Floats
    covered: Floats  # by the middle 90%; a count on its edge in part


def table_of(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "real" / f"{name}.csv")


def scene_of(name: str, rows: pd.DataFrame, **output: Any) -> dict[str, Any]:
    """The inputs' ranges are the whole table's. The output's is left to the rows given."""
    case = CASES[name]
    whole = table_of(name)
    inputs = [
        {
            "name": column,
            "range": [whole[column].min(), whole[column].max()],
            "scale": "log" if case.log_input else None,
        }
        if pd.api.types.is_numeric_dtype(whole[column])
        else {"name": column, "categories": sorted(set(whole[column]))}
        for column in case.inputs
    ]
    beliefs = [{"type": "monotone", "guide": case.guide}] if case.guide else []
    return {"inputs": inputs, "output": case.output | output, "beliefs": beliefs, "data": {"rows": rows}}


def our_scores(
    name: str, fitted: pd.DataFrame, held: pd.DataFrame, **output: Any
) -> dict[str, tuple[Scores, bool]]:
    """Without the belief and, if there is one, with it; and whether each converged."""
    model = prepare(scene_of(name, fitted, **output))
    model = adopted.model if (adopted := adopt_noise(model)) else model
    parts = {"ours": data_alone} | ({"ours, belief": posterior} if CASES[name].guide else {})
    fits = {label: start(model, model.method).finish() for label, start in parts.items()}
    return {label: (_scored(draws, name, held), draws.converged) for label, draws in fits.items()}


def scored(log_density: Floats, new: Floats, y: Floats) -> Scores:
    """From each draw's log density of `y` and its new observations, both (draws, rows)."""
    covered = within_middle_90(np.mean(new < y, axis=0), np.mean(new <= y, axis=0))
    return Scores(logsumexp(log_density, axis=0) - np.log(len(log_density)), covered)


def mean_and_error(values: Floats) -> str:
    return f"{np.mean(values):+.2f} ± {np.std(values, ddof=1) / np.sqrt(len(values)):.2f}"


def _scored(draws: Draws, name: str, held: pd.DataFrame) -> Scores:
    model = draws.model
    rows = prepare(scene_of(name, held)).data
    fit = fit_of(model, draws.functions)
    values = draws.functions.values(rows.x)
    rng = np.random.default_rng(0)
    new = [model.likelihood.simulate(values, Sites(rows.x, rows.size), fit, rng) for _ in range(5)]
    return scored(model.likelihood.log_density(values, rows, fit), np.concatenate(new), rows.y)
