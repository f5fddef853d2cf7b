"""What is measured on a finished fit: its scores beside baselines, and each input's and belief's part.

A sweep measures the same again at other strengths of the beliefs, from several starts.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np

from ..arrays import Floats
from ..beliefs.kinds.direction import DirectionGauge
from ..checks.sampling import larger_budget
from ..checks.verdicts import Verdict
from ..findings import Code, Finding
from ..fitting.draws import Draws
from ..fitting.methods import NAMES, Method
from ..fitting.model import Model
from ..fitting.workers import Worker, descending, random_stream
from ..linear import fit_linear
from ..resources import cores
from ..scene import Rows, Scene
from ..scene.data import Sweep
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

_MOST_AT_ONCE = 4


def error_of(draws: Draws, index: int) -> float:
    """A direction's mean Err, and for another belief the share of draws that break it."""
    gauge = draws.model.gauges[index]
    if isinstance(gauge, DirectionGauge):
        return float(gauge.errors(draws.functions.subset(DRAWS)).mean())
    return 1 - draws.holding[index]


@dataclass(frozen=True, eq=False)
class BeliefStatistics:
    """How one fit meets one belief. Cosines and effects are pooled over its points and some draws."""

    cosines: Floats
    effects: Floats
    error: float
    holds: float

    @classmethod
    def of(cls, draws: Draws, index: int) -> "BeliefStatistics":
        """The statistics of belief `index` in these draws."""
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
    standings: list[tuple[BeliefStatistics, BeliefStatistics]]  # with the beliefs, and without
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
    """Makes the report in steps, so that a run can stop between them. It yields None until the last.

    Args:
        posterior: Finished, with the beliefs.
        data_alone: Finished, without them. It is `posterior` itself if none is imposed.
        imposing: For each belief, the posterior that it is judged in.
        verdicts: One for each belief.
    """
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
        effects[name] = _partial_dependence(posterior.model, index, data, band, networks)
    mattering = {
        name: dict(zip(scene.names, _importances(data, predictor), strict=True))
        for name, predictor in networks.items()
    }
    standings = [
        (BeliefStatistics.of(own, i), BeliefStatistics.of(data_alone, i)) for i, own in enumerate(imposing)
    ]
    group = scene.evaluation and scene.evaluation.group
    groups = {name: group_rates(each, data, group) for name, each in predictors.items()} if group else None
    yield Report(len(data.held_out), predicted, scores, effects, mattering, groups, standings, verdicts)


def _partial_dependence(
    model: Model, index: int, rows: Rows, band: Predictor, others: dict[str, Predictor]
) -> dict[str, Any]:
    """The mean prediction over some rows, with one input set to each value in turn."""
    axis = rows.encoding.inputs[index]
    seen = rows.compact[:, index]
    if axis.categories is None:
        distinct = np.unique(seen[:20_000])
        grid = distinct if len(distinct) <= 2 else _spaced(model, rows.encoding.blocks[index].start, seen)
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


def _spaced(model: Model, feature: int, seen: Floats) -> Floats:
    """Places along a feature's axis, from the least of the values `seen` to the greatest."""
    scaling = model.units.ranges.axis(feature)
    ends = seen.min(), seen.max()
    low, high = scaling.to_scaled(ends)
    count = model.family.tick_count(feature, _GRID)
    places = scaling.to_user(model.units.warp.ticks(feature, count, low, high))
    places[[0, -1]] = ends
    return places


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


@dataclass
class Trial:
    figures: dict[str, Any]
    seconds: float = 0.0


def sweep(model: Model, plan: Sweep) -> Iterator[Trial | None]:
    """Trials in the plan's order, with None between steps. Several run at once, which changes no number."""
    at_once = min(cores(), _MOST_AT_ONCE)
    waiting = _planned(model, plan)
    started: list[tuple[Trial, Worker]] = []

    def advance(trial: Trial, fitting: Worker) -> None:
        before = perf_counter()
        for _ in range(5):
            fitting.advance()
        trial.seconds += perf_counter() - before

    with ThreadPoolExecutor(at_once) as pool:
        while True:
            running = [each for each in started if not each[1].draws().done]
            fresh = list(islice(waiting, at_once - len(running)))
            if not (started := started + fresh):
                return
            list(pool.map(lambda each: advance(*each), running + fresh))
            yield None
            while started and started[0][1].draws().done:
                yield _scored(*started.pop(0))


def unfinished_trials(trials: Sequence[Trial], scene: Scene) -> Iterator[Finding]:
    if count := sum(not trial.figures["converged"] for trial in trials):
        text = f"{count} of the sweep's {len(trials)} fits were still improving when they stopped."
        yield Finding(Code.SWEEP_NOT_CONVERGED, "caution", text, {"fits": count}, larger_budget(scene))


def sweep_method(trials: Sequence[Mapping[str, Any]]) -> str:
    """A sentence on the method of the summary's `sweep`, which need not be that of the posterior."""
    expert = f", with the beliefs of {trials[0]['expert']}" if "expert" in trials[0] else ""
    return f"The sweep's fits are by {NAMES[trials[0]['method']]}{expert}."


def _planned(model: Model, plan: Sweep) -> Iterator[tuple[Trial, Worker]]:
    """HMC would take too long here, so MAP stands in for it."""
    method: Method = "vi" if model.method == "vi" else "map"
    for strength in plan.strengths:
        beliefs = [
            b.model_copy(update={"strength": strength}) if b.imposed and not b.probability else b
            for b in model.scene.beliefs
        ]
        varied = model.descended(method, beliefs=tuple(beliefs))
        terms = varied.shuffled_terms(beliefs=True, data=True)
        for restart in range(plan.restarts):
            trial = Trial({"strength": strength, "restart": restart, "method": method})
            yield trial, descending(varied, terms, method, random_stream(model, "restart", restart))


def _scored(trial: Trial, fitting: Worker) -> Trial:
    fitted = fitting.draws()
    model = fitted.model
    scene = model.scene
    rows = judged_rows(model.data)
    predictor = mean_predictor(fitted)
    group = scene.evaluation and scene.evaluation.group
    trial.figures |= {
        "converged": fitted.converged,
        **model.likelihood.metrics(predictions(predictor, rows), rows),
        "errors": [error_of(fitted, index) for index in range(len(scene.beliefs))],
        "gaps": group_rates(predictor, model.data, group)["gaps"] if group else None,
    }
    return trial
