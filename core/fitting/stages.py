"""Which distributions a scene needs, and which of them can be worked on now."""

from dataclasses import replace
from functools import cache

import numpy as np

from .draws import Draws, keep_fit, kept_fit
from .linear.of_a_model import is_linear
from .methods import prior_method
from .model import Model
from .posteriors import data_alone, posterior
from .shortcuts import compile_shortcuts
from .workers import Worker, free_draws, quick_prior, worker

_MOST_WEIGHTS = 256  # of a linear model whose prior is sampled unasked


def without_key(index: int) -> str:
    """The name among the distributions of the posterior that lacks belief `index`."""
    return f"without belief {index + 1}"


class Stages:
    """Until the odds are calibrated the posterior is a preview. Fits without one belief come last."""

    def __init__(self, model: Model, *, in_a_crowd: bool = False) -> None:
        """One `in_a_crowd` of experts is sampled quickly, and without each belief only if asked."""
        self._model = model
        has_data = len(model.data) > 0
        of_prior = prior_method(model.scene, model.method, len(model.data))
        self._workers: dict[str, Worker] = {}
        if has_data:
            self._workers["posterior"] = posterior(model, model.method)
        if model.has_beliefs and not prior_waits(model):
            is_an_answer = in_a_crowd or model.scene.ask is not None
            self._workers["prior"] = (
                quick_prior(model, of_prior) if is_an_answer else worker(model, "prior", of_prior)
            )
        alone = kept_fit(model) if has_data and model.has_beliefs else None
        if has_data and model.has_beliefs and alone is None:
            self._workers["data_alone"] = data_alone(model, model.method)
        self.free = free_draws(model)
        self.latest: dict[str, Draws] = {name: each.draws() for name, each in self._workers.items()}
        self.latest |= {} if model.has_beliefs else {"prior": self.free}
        self.latest |= {"data_alone": alone} if alone else {}
        self.late_prior = cache(lambda: worker(model, "prior", of_prior).finish())
        self.calibrating = model.elicits and bool(model.first_tilts)
        self._to_leave_out = _left_out(model, unasked=not in_a_crowd)

    def advance(self, name: str) -> None:
        """One iteration of the distribution of this name, whose draws then stand in `latest`."""
        model = self._model
        latest = self.latest
        if name == "data_alone" and latest[name].phase == "starting" and (alone := kept_fit(model)):
            latest[name] = alone  # another expert's run has made it meanwhile
            return
        self._workers[name].advance()
        if (draws := self._workers[name].draws()).phase != "starting" or latest[name].phase == "starting":
            latest[name] = draws
        if draws.done and name == ("data_alone" if model.has_beliefs else "posterior"):
            keep_fit(draws)
        if name in ("prior", "posterior") and draws.diagnostics and draws.diagnostics.stopped:
            self._hurry()
        if self.calibrating and name == "prior" and draws.tilts is not None:
            self.calibrating = False
            if "posterior" in latest:
                self._workers["posterior"] = posterior(model, model.method, draws.tilts)
                latest["posterior"] = replace(latest["posterior"], phase="tuning")

    def open(self) -> list[str]:
        """The names of those that are to be advanced. At the end there are none."""
        model = self._model
        latest = self.latest
        names = [name for name in self._workers if not latest[name].done]
        if self.calibrating and "posterior" in names and latest["posterior"].phase != "starting":
            names.remove("posterior")
        if not names and self._to_leave_out:
            name = without_key(index := self._to_leave_out.pop(0))
            tilts = latest["prior"].tilts if "prior" in latest else None  # one that waits has no odds
            self._workers[name] = posterior(model, model.method, tilts, without=index)
            latest[name] = self._workers[name].draws()
            names = [name]
        return names

    def _hurry(self) -> None:
        """One part cannot converge, so the user will change the scene, and should not wait for the rest."""
        self._to_leave_out = []
        for each in self._workers.values():
            each.hurry()


def prior_waits(model: Model) -> bool:
    """Whether the prior is sampled only on demand: that of a large table, unless odds depend on it."""
    is_costly = model.method != "hmc" or (is_linear(model) and model.family.size > _MOST_WEIGHTS)
    is_large = len(model.data) > 0 and is_costly and not model.scene.sketchable
    return is_large and not (model.elicits and model.first_tilts)


def _left_out(model: Model, *, unasked: bool) -> list[int]:
    """The beliefs whose influence needs a fit without them. For a lone belief, `data_alone` is that fit."""
    imposed = [i for i, belief in enumerate(model.scene.beliefs) if belief.imposed]
    asked = model.scene.inference.influence
    wanted = len(model.data) and (
        unasked and model.elicits and model.scene.sketchable if asked is None else asked
    )
    return imposed if wanted and len(imposed) > 1 else []


def compile_for(model: Model) -> None:
    """Compiles all that any edit of this model's beliefs and data will need."""
    if model.scene.experts:
        model = model.for_expert(model.scene.experts[0].name, model.scene.seed)
    # With subjects the shapes follow the table, so the run itself is what compiles.
    for method in (
        () if model.pooling else {model.method, prior_method(model.scene, model.method, len(model.data))}
    ):
        started = worker(model, "posterior", "map" if method == "laplace" else method)
        started.advance()
        while (model.low_dimensional or is_linear(model)) and not started.draws().ready:  # it prepares first
            started.advance()
    if model.method == "hmc" and not (is_linear(model) or model.pooling):
        compile_shortcuts(model)
    functions = model.functions(np.zeros((2, model.architecture.size)))
    functions.values(model.probes)
    functions.gradient(model.probes)
