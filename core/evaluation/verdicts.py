"""What the data say to each belief: they agree, it adds something, they contradict it, or nothing."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from ..arrays import Floats
from ..beliefs.direction_tests import EFFECT_ALONG, mean_error
from ..beliefs.kinds.direction import DirectionGauge
from ..fitting.checks.leave_one_out import FEWEST_DRAWS, leave_one_out
from ..fitting.checks.patterns import Pattern
from ..fitting.draws import Draws
from ..fitting.feedback import rules_out
from ..fitting.workers import free_draws, worker
from ..scene import Belief
from .evidence import concerns, why_silent
from .scores import DRAWS, mean_predictor, predictions

Verdict: TypeAlias = Literal["agrees", "adds", "contradicted", "not imposed", "unknown"]

SENTENCES: dict[Verdict, str] = {
    "agrees": "the data already agree",
    "adds": "the belief adds something",
    "contradicted": "the data contradict it",
    "not imposed": "the data alone do not show it, and it is not imposed",
    "unknown": "the data cannot say",
}
# A loss of fit that counts: in nats a row, or as a share of the output's variance.
_MATERIAL = 0.01
_DRAWS = 16
_HARDLY = 0.05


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
    wrong_effect: (
        float  # the root mean square of the effects that the belief forbids, over the output's range
    )

    @classmethod
    def of(cls, draws: Draws, index: int) -> "Standing":
        """How these draws stand towards belief `index`."""
        gauge = draws.model.gauges[index]
        error = error_of(draws, index)
        holds = draws.holding[index]
        if not isinstance(gauge, DirectionGauge):
            return cls(np.zeros(0), np.zeros(0), error, holds, 0.0)
        few = draws.functions.subset(_DRAWS)
        effects = gauge.effects(few)
        wrong = float(np.sqrt(mean_error(gauge.demand, effects / gauge.output_span).mean()))
        # A push may leave the span that was drawn, so there it says nothing against the belief.
        wrong = 0.0 if gauge.field.belief.axes else wrong
        return cls(gauge.cosines(few).ravel(), effects.ravel(), error, holds, wrong)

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


def overrules(imposed: Standing, free: Standing) -> bool:
    """Whether the forbidden effects remain. A cosine can hide that: it shrinks as other slopes grow."""
    return imposed.wrong_effect > max(0.7 * free.wrong_effect, EFFECT_ALONG)


def outweighs(belief: Belief, imposed: Standing) -> bool:
    """Whether the fit simply breaks a belief that is judged by its own test alone."""
    return bool(belief.axes or not belief.guided) and imposed.holds < _HARDLY * (belief.probability or 1)


def lacking_evidence(data_alone: Draws, missed: list[Pattern]) -> list[str | None]:
    """For each belief, why the fit without beliefs is no evidence about it, if it is none."""
    model = data_alone.model
    found = []
    for field in model.fields:
        cause = why_silent(model, field)
        if not cause and any(concerns(pattern, model, field) for pattern in missed):
            cause = "the fit misses a pattern along its guide"
        if not cause and not data_alone.converged:
            cause = "the fit without beliefs has not converged"
        found.append(cause)
    return found


def _at_first_sight(
    belief: Belief, imposed: Standing, free: Standing, by_chance: float, evident: bool
) -> Verdict:
    # Half of all straight lines rise, so the data have to take it well past what the prior gives.
    if free.holds >= (1 + by_chance) / 2:
        return "agrees" if evident else "unknown"
    if not belief.imposed:
        return "not imposed" if evident else "unknown"
    if (rules_out(free.holds, by_chance) and overrules(imposed, free)) or outweighs(belief, imposed):
        return "contradicted" if evident else "unknown"
    return "adds"


def verdicts(
    posterior: Draws, data_alone: Draws, standings: list[tuple[Standing, Standing]], lacking: list[str | None]
) -> Generator[None, None, list[Verdict]]:
    """None while it works. `standings` are with the beliefs and without."""
    model = posterior.model
    chances = np.zeros(len(standings)) if data_alone.method == "map" else free_draws(model).holding
    beliefs = model.scene.beliefs
    found = [
        _at_first_sight(belief, *pair, chance, cause is None)
        for belief, pair, chance, cause in zip(beliefs, standings, chances, lacking, strict=True)
    ]
    open_cases = [
        index
        for index, (belief, (_, free), chance) in enumerate(zip(beliefs, standings, chances, strict=True))
        if belief.imposed and rules_out(free.holds, chance)
    ]
    left_out = (
        model.method == "hmc" and not len(model.data.held_out) and len(posterior.functions) >= FEWEST_DRAWS
    )
    if open_cases and (
        (yield from _predicts_worse(posterior, data_alone))
        if left_out
        else _fits_worse(posterior, data_alone)
    ):
        guilty = open_cases
        if len(open_cases) > 1:
            # To tell which of them it is, each is imposed alone.
            fits = []
            for kept in [[], *([index] for index in open_cases)]:
                chosen = tuple(posterior.stiffened.get(index, beliefs[index]) for index in kept)
                fitting = worker(model.descended("map", beliefs=chosen), "posterior", "map")
                while not fitting.draws().done:
                    fitting.advance()
                    yield None
                fits.append(fitting.draws())
            alone = [
                index for index, fit in zip(open_cases, fits[1:], strict=True) if _fits_worse(fit, fits[0])
            ]
            guilty = alone or [index for index in open_cases if not lacking[index]]
        found = ["contradicted" if index in guilty else verdict for index, verdict in enumerate(found)]
    # Rows that outvoted a firm belief contradict it, even where the loss of fit is small.
    outvoted = [index for index in open_cases if index in posterior.stiffened and not lacking[index]]
    return ["contradicted" if index in outvoted else verdict for index, verdict in enumerate(found)]


def _predicts_worse(one: Draws, other: Draws) -> Generator[None, None, bool]:
    """Each row from the others, as on the fitted rows any belief costs something."""
    with_beliefs = yield from leave_one_out(one)
    without = yield from leave_one_out(other)
    losses = without.elpd - with_beliefs.elpd
    return bool(losses.mean() > max(_MATERIAL, 2 * losses.std() / np.sqrt(len(losses))))


def _fits_worse(one: Draws, other: Draws) -> bool:
    """By a material amount, and by twice its standard error. On the held-out rows, if there are any."""
    data = one.model.data
    likelihood = one.model.likelihood
    rows = (data.held_out if len(data.held_out) else data).sample(20_000)
    first, second = (
        likelihood.losses(predictions(mean_predictor(draws), rows), rows) for draws in (one, other)
    )
    material = _MATERIAL * likelihood.loss_scale(data)
    return bool(np.mean(first - second) > max(material, 2 * np.std(first - second) / np.sqrt(len(rows))))
