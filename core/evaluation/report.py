"""What is measured on a finished fit: its scores beside baselines, and each input's and belief's part."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from ..beliefs.kinds.direction import DirectionGauge
from ..checks.verdicts import Verdict
from ..fitting.draws import Draws
from ..linear import fit_linear
from ..scene import Rows
from .scores import (
    DRAWS,
    SCORED_ROWS,
    Predictor,
    band_draws,
    group_rates,
    judged_rows,
    mean_predictor,
    predictions,
)

_BACKGROUND = 64
_GRID = 17
_CATEGORIES = 12


def error_of(draws: Draws, index: int) -> float:
    """A direction's mean Err, and for another belief the share of draws that break it."""
    gauge = draws.model.gauges[index]
    if isinstance(gauge, DirectionGauge):
        return float(gauge.errors(draws.functions.subset(DRAWS)).mean())
    return 1 - draws.holding[index]


@dataclass(frozen=True, eq=False)
class Standing:
    """Of one fit towards one belief. Cosines and effects are pooled over its points and some draws."""

    cosines: Floats
    effects: Floats
    error: float
    holds: float

    @classmethod
    def of(cls, draws: Draws, index: int) -> "Standing":
        """How these draws stand towards belief `index`."""
        gauge = draws.model.gauges[index]
        cosines = effects = np.zeros(0)
        if isinstance(gauge, DirectionGauge):
            few = draws.functions.subset(DRAWS // 4)
            cosines, effects = gauge.cosines(few).ravel(), gauge.effects(few).ravel()
        return cls(cosines, effects, error_of(draws, index), draws.holding[index])

    @property
    def summary(self) -> dict[str, object]:
        if not len(self.cosines):
            return {"cosine": None, "effect": None, "positive": None, "error": self.error}
        spreads = {"cosine": self.cosines, "effect": self.effects}
        return {
            **{name: np.quantile(values, [0.05, 0.5, 0.95]).tolist() for name, values in spreads.items()},
            "positive": float(np.mean(self.cosines > 0)),
            "error": self.error,
        }


@dataclass(frozen=True, eq=False)
class Report:
    """Figures are keyed by the model: `network`, `without_beliefs` where some are imposed, and `linear`."""

    rows_held_out: int
    predicted: dict[str, Floats]  # at `judged_rows`
    metrics: dict[str, dict[str, Any]]
    effects: dict[str, dict[str, Any]]
    importances: dict[str, dict[str, float]]
    groups: dict[str, Any] | None
    standings: list[tuple[Standing, Standing]]  # with the beliefs, and without
    verdicts: Sequence[Verdict]

    @property
    def summary(self) -> dict[str, Any]:
        return {
            key: getattr(self, key)
            for key in ("rows_held_out", "metrics", "effects", "importances", "groups")
        }


def report(
    posterior: Draws, data_alone: Draws, imposing: Sequence[Draws], verdicts: Sequence[Verdict]
) -> Iterator[Report | None]:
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
    band = band_draws(posterior)
    effects = {}
    for index, name in enumerate(scene.names):
        yield None
        effects[name] = _partial_dependence(index, data, band, networks)
    mattering = {
        name: dict(zip(scene.names, _importances(data, predictor), strict=True))
        for name, predictor in networks.items()
    }
    standings = [(Standing.of(own, i), Standing.of(data_alone, i)) for i, own in enumerate(imposing)]
    group = scene.evaluation and scene.evaluation.group
    groups = {name: group_rates(each, data, group) for name, each in predictors.items()} if group else None
    yield Report(len(data.held_out), predicted, scores, effects, mattering, groups, standings, verdicts)


def _partial_dependence(
    index: int, rows: Rows, band: Predictor, others: dict[str, Predictor]
) -> dict[str, Any]:
    """The mean prediction over some rows, with one input set to each value in turn."""
    axis = rows.encoding.inputs[index]
    seen = rows.compact[:, index]
    if axis.categories is None:
        distinct = np.unique(seen[:20_000])
        grid = distinct if len(distinct) <= 2 else np.linspace(seen.min(), seen.max(), _GRID)
        at = grid.tolist()
    else:
        counts = np.bincount(seen.astype(int), minlength=len(axis.categories))
        grid = np.sort(np.argsort(-counts, kind="stable")[:_CATEGORIES])
        at = [axis.categories[code] for code in grid]
    background = rows.sample(_BACKGROUND).compact
    varied = np.tile(background, (len(grid), 1))
    varied[:, index] = np.repeat(grid, len(background))
    x = rows.encoding.expand(varied)

    def averaged(values: Floats) -> Floats:
        return np.asarray(values.reshape(*values.shape[:-1], len(grid), -1).mean(axis=-1))

    low, high = np.quantile(averaged(band(x)), [0.05, 0.95], axis=0)
    lines = {name: averaged(predictor(x)).tolist() for name, predictor in others.items()}
    return {"at": at, "low": low.tolist(), "high": high.tolist(), **lines}


def _importances(rows: Rows, predictor: Predictor) -> list[float]:
    """Permutation importance: the root mean square change in the prediction when a column is shuffled."""
    rows = rows.sample(1_024)
    order = np.random.default_rng(0).permutation(len(rows))
    usual = predictor(rows.x)
    found = []
    for index in range(rows.compact.shape[1]):
        shuffled = rows.compact.copy()
        shuffled[:, index] = shuffled[order, index]
        found.append(float(np.sqrt(np.mean((predictor(rows.encoding.expand(shuffled)) - usual) ** 2))))
    return found
