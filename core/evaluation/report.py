"""Everything that is measured on a finished fit to a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..fitting.advice import against_data
from ..fitting.checks.patterns import Pattern, missed_patterns
from ..fitting.draws import Draws
from ..linear import fit_linear
from ..scene import Dataset, Rows
from .bands import plausible
from .inputs import effect_curve, importances
from .scores import SCORED_ROWS, Predictor, group_rates, mean_predictor, predictions
from .verdicts import Standing, Verdict, lacking_evidence, verdicts


@dataclass(frozen=True, eq=False)
class Report:
    """Figures are keyed by the model: `network`, `without_beliefs` where some are imposed, and `linear`."""

    predicted: dict[str, Floats]  # at `judged_rows`
    metrics: dict[str, dict[str, Any]]
    effects: dict[str, dict[str, Any]]
    importances: dict[str, dict[str, float]]
    standings: list[tuple[Standing, Standing]]  # with the beliefs, and without
    verdicts: list[Verdict]
    groups: dict[str, Any] | None
    lacking: list[str | None]  # for each belief, why there is no evidence about it
    missed: list[Pattern]  # by the fit without beliefs
    worse_fit: list[str]  # a warning, if the beliefs worsen the fit though none is contradicted


def judged_rows(data: Dataset) -> Rows:
    """The held-out rows, or failing those the fitted ones."""
    return (data.held_out if len(data.held_out) else data).sample(SCORED_ROWS)


def report(posterior: Draws, data_alone: Draws, imposing: list[Draws]) -> Iterator[Report | None]:
    """None between its steps, so that a run can stop there. `imposing` has a posterior for each belief."""
    model = posterior.model
    scene = model.scene
    data = model.data
    likelihood = model.likelihood
    fits = {"network": posterior} | ({} if data_alone is posterior else {"without_beliefs": data_alone})
    networks = {name: mean_predictor(draws) for name, draws in fits.items()}
    linear = fit_linear(data, model.space.scaling, scene.link)
    to_stated = np.exp if scene.link == "log" else likelihood.expected
    predictors: dict[str, Predictor] = networks | {"linear": lambda x: to_stated(linear(x))}
    judged = judged_rows(data)
    fitted = data.sample(SCORED_ROWS)
    predicted = {}
    scores = {}
    for name, predictor in predictors.items():
        yield None
        predicted[name] = predictions(predictor, judged)
        scores[name] = {
            "fitted": likelihood.metrics(predictions(predictor, fitted), fitted),
            "held_out": likelihood.metrics(predicted[name], judged) if len(data.held_out) else None,
        }
    band = plausible(posterior)
    effects = {}
    for index, name in enumerate(scene.names):
        yield None
        effects[name] = effect_curve(index, data, band, networks)
    mattering = {
        name: dict(zip(scene.names, importances(data, predictor), strict=True))
        for name, predictor in networks.items()
    }
    standings = [(Standing.of(own, i), Standing.of(data_alone, i)) for i, own in enumerate(imposing)]
    group = scene.evaluation and scene.evaluation.group
    groups = {name: group_rates(each, data, group) for name, each in predictors.items()} if group else None
    missed = missed_patterns(data_alone)
    lacking = lacking_evidence(data_alone, missed)
    judgements = {}
    for own in dict.fromkeys(imposing):
        judgements[own] = yield from verdicts(own, data_alone, standings, lacking)
    found = [judgements[own][index] for index, own in enumerate(imposing)]
    worse_fit = [] if "contradicted" in found else against_data(posterior, data_alone)
    yield Report(predicted, scores, effects, mattering, standings, found, groups, lacking, missed, worse_fit)
