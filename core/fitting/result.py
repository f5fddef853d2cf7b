"""The state of a network scene's run: a snapshot while it lasts, and the result at its end."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..beliefs.words import describe
from ..likelihoods.base import spread_of
from ..notebook_display import WithDraws
from ..scene import Scene
from ..scene.passing_on import as_passed_on
from ..scene.questions import held_inputs, outside, read_question
from . import advice
from .checks.check import FitCheck
from .checks.edges import pressed
from .checks.patterns import pattern_warning
from .checks.reach import out_of_reach
from .compact.named import named_priors
from .draws import Draws
from .feedback import Influence, answer, influence
from .model import Model, Tilts
from .next_question import NextQuestion, next_question
from .pooled_draws import PooledDraws
from .uncertainty import Sampling, sampling_of

_SHARES = ("prior", "prior_without_beliefs", "posterior", "posterior_without_beliefs")


def without_key(index: int) -> str:
    """The name in `Result.fitted` of the posterior that lacks belief `index`."""
    return f"without belief {index + 1}"


@dataclass(frozen=True, eq=False, repr=False)
class Result(WithDraws):
    """A model's prior and posterior, or a snapshot of them on the way.

    `prior` and `posterior` are `Draws`, `summary` has all figures, and `converged` says whether to trust
    them. `free` is the prior and `data_alone` the posterior with no belief imposed.
    """

    model: Model = field(repr=False)
    free: Draws = field(repr=False)
    fitted: dict[str, Draws]
    late_prior: Callable[[], Draws] = field(repr=False)
    timing: dict[str, float] = field(repr=False)
    check: FitCheck | None = field(default=None, repr=False, kw_only=True)  # of the finished posterior

    @property
    def scene(self) -> Scene:
        return self.model.scene

    @property
    def prior(self) -> Draws:
        """That of a table fitted by MAP or VI is computed at the first call."""
        return self.fitted.get("prior") or self.late_prior()

    @property
    def posterior(self) -> Draws | None:
        return self.fitted.get("posterior")

    @property
    def data_alone(self) -> Draws | None:
        return self.fitted.get("data_alone", self.posterior)

    @property
    def distributions(self) -> dict[str, Draws]:
        """The prior and the posterior, where the run has them."""
        return {name: self.fitted[name] for name in ("prior", "posterior") if name in self.fitted}

    @property
    def done(self) -> bool:
        return all(draws.done for draws in self.distributions.values())

    @property
    def showable(self) -> bool:
        """Whether there are samples of the distribution on the screen, which is the first to be sampled."""
        ready = [draws.ready for draws in self.distributions.values() if draws.method != "exact"]
        return any(ready) or not ready

    @property
    def stage(self) -> object:
        """It changes whenever there is news that a viewer should not wait for."""
        return [self.check, *((draws.phase, draws.usable) for draws in self.fitted.values())]

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        held = {self.free, *self.fitted.values()}
        held |= {self.check.comparison.network} if self.check and self.check.comparison else set()
        return self.model.nbytes + sum(draws.nbytes for draws in held)

    @property
    def converged(self) -> bool:
        """Whether the samplers have converged, and on what the scene states."""
        return all(draws.converged for draws in self.distributions.values()) and self.statements_hold

    @property
    def statements_hold(self) -> bool:
        return not self.model.impossible and not self.unmet_odds and not self._out_of_reach

    @property
    def _finished_prior(self) -> Draws | None:
        prior = self.fitted.get("prior")
        return prior if prior and prior.done else None

    @property
    def _out_of_reach(self) -> list[str]:
        return out_of_reach(prior) if (prior := self._finished_prior) else []

    @property
    def named_priors(self) -> dict[str, Any] | None:
        """Ordinary distributions for the declared parameters, once the prior is complete, with a `text`."""
        prior = self._finished_prior
        return named_priors(prior).summary if prior and self.model.family.priors else None

    @property
    def ask_next(self) -> NextQuestion | None:
        """The question whose answer would narrow a sketch's prior most, once that is complete."""
        prior = self._finished_prior
        return next_question(prior) if prior and self.scene.sketchable and not self.scene.tabular else None

    @cached_property
    def warnings(self) -> list[str]:
        found = [
            text for name, draws in self.distributions.items() for text in advice.unconverged(name, draws)
        ]
        found += self._out_of_reach + self.unmet_odds + self.model.warnings
        found += self._pressed
        if "prior" in self.fitted:
            found += advice.gone_flat(self.prior, self.free)
        found += self._against_data
        if self.check is not None:
            # Where a belief holds the fit away from the rows, that is the pattern's cause.
            if self.check.missed is not None and not (self._against_data or self.check.misses_shape):
                found.append(pattern_warning(self.check.missed, self.model))
            found += self.check.warnings
        return found

    @property
    def _pressed(self) -> list[str]:
        """A parameter that the beliefs press is not blamed on the data too."""
        by_name: dict[str, str] = {}
        for name, draws in self.distributions.items():
            by_name = pressed(name, draws) | by_name
        return list(by_name.values())

    @cached_property
    def _against_data(self) -> list[str]:
        if not (self.posterior and self.data_alone) or self.scene.tabular:
            return []
        named = [
            advice.contradicted(i, self.scene) + advice.perhaps_too_stiff(self.model)
            for i, each in enumerate(self.influences)
            if each and each.contradicted
        ]
        against = advice.against_data(self.posterior, self.data_alone)
        return named or against or advice.overridden(self.prior, self.posterior)

    @cached_property
    def unmet_odds(self) -> list[str]:
        return advice.unmet_odds(self.prior) if "prior" in self.fitted and not self._out_of_reach else []

    @cached_property
    def influences(self) -> list[Influence | None]:
        """What each belief does to the posterior, where there is a converged fit without it."""
        imposed = [belief.imposed and not self.scene.tabular for belief in self.scene.beliefs]
        others = [
            self.data_alone if on and sum(imposed) == 1 else self.fitted.get(without_key(index))
            for index, on in enumerate(imposed)
        ]
        posterior = self.posterior
        return [
            influence(posterior, other, index)
            if posterior and posterior.done and other and other.converged
            else None
            for index, other in enumerate(others)
        ]

    def ask(self, question: str) -> dict[str, Any]:
        """What the prior and the posterior say to a question such as "response at 200 above 60".

        Others are "response at 200", "response at 200 minus response at 0" and "dose where response is 50".
        Each answer has `quantiles` or a `probability`, `held` with the values of the inputs that the
        question left out, and a `note` where it is not to be relied on. Under MAP the first question waits
        for draws of the posterior.
        """
        read_question(question, self.scene)  # a slip should not wait for the draws
        for _, sampling in self.samplings:
            sampling.finish()
        return self.answers_so_far(question)

    @property
    def samplings(self) -> list[tuple[float, Sampling]]:
        """Under MAP, the posterior's draws for answers, with their shares of it. Asking starts no work."""
        posterior = self.posterior
        wanted = posterior is not None and posterior.method == "map" and self.done
        return [(1.0, sampling_of(posterior, self.tilts))] if posterior and wanted else []

    @property
    def awaits_draws(self) -> bool:
        """Whether the scene's questions still wait for those."""
        return bool(self.scene.questions) and any(each.draws is None for _, each in self.samplings)

    def answers_so_far(self, question: str) -> dict[str, Any]:
        """As `ask`, from the draws that there are."""
        read = read_question(question, self.scene)
        answers = {
            name: answer([(1.0, draws)], read)
            for name, draws in self.distributions.items()
            if draws.ready and draws.method != "map"
        }
        sampled = [(share, each.draws) for share, each in self.samplings if each.draws is not None]
        if sampled and len(sampled) == len(self.samplings):
            answers["posterior"] = answer(sampled, read)
        settled = self.converged and all(draws.converged for _, draws in sampled)
        unsettled = self.done and not settled and "The run has not settled, so do not rely on this."
        note = outside(read, self.scene) or unsettled
        more = {"held": held_inputs(question, self.scene)} | ({"note": note} if note else {})
        return {name: found | more for name, found in answers.items()}

    @property
    def tilts(self) -> Tilts:
        return self.prior.tilts if "prior" in self.fitted else None

    def tilt(self, index: int) -> float | None:
        """The calibrated tilt of belief `index`. None if it has no odds, or is not calibrated yet."""
        return (self.tilts or {}).get(index)

    def share(self, name: str, index: int) -> float | None:
        """How often a belief visibly holds in one of `_SHARES`. None where there are no draws to rely on."""
        alone = self.data_alone if self.data_alone and self.data_alone.converged else None
        prior = self.fitted.get("prior")
        draws = dict(zip(_SHARES, [prior, prior and self.free, self.posterior, alone], strict=True))[name]
        return draws.holding[index] if draws and draws.ready else None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Plain JSON values. Only `timing` varies between identical runs."""
        scene = self.scene
        return {
            "converged": self.converged,
            "warnings": self.warnings,
            "model": scene.model.name,
            "rows": len(self.model.data),
            "rows_dropped": self.model.data.dropped,
            "method": (self.posterior or self.prior).method,
            "method_reason": self.model.method_reason,
            "chains": 1 if (self.posterior or self.prior).approximation else scene.inference.chains,
            **{name: _sampling(self.fitted.get(name)) for name in ("prior", "posterior")},
            "noise": self._noise(),
            "wiggle": None,  # unless it is among the next
            **self._hyperparameters(),
            "fit": self.check
            and self.check.summary(converged=bool(self.posterior and self.posterior.converged)),
            "parameters": self._parameters(),
            "named_priors": self.named_priors,
            "comparison": self.check and self.check.comparison and self.check.comparison.summary,
            "ask_next": self.ask_next and self.ask_next.summary,
            "beliefs": [
                {
                    "id": belief.id,
                    "words": describe(belief, scene),
                    "enabled": belief.enabled,
                    "holds": {name: self.share(name, i) for name in _SHARES},
                    "learned": self.model.fields[i].facts,
                    "probability": belief.probability,
                    "tilt": self.tilt(i),
                    "influence": found._asdict() if (found := self.influences[i]) else None,
                }
                for i, belief in enumerate(scene.beliefs)
            ],
            "answers": [{"question": text, **self.ask(text)} for text in scene.questions or ()],
            "scene": as_passed_on(scene, reads_file=False).to_dict(),
            "timing": {name: round(seconds, 3) for name, seconds in self.timing.items()},
        }

    @property
    def outline(self) -> dict[str, Any]:
        """The chief parts of `summary`, with the answers that need no further draws."""
        return {
            "converged": self.converged,
            **{name: _sampling(self.fitted.get(name)) for name in ("prior", "posterior")},
            "answers": [
                {"question": text, **self.answers_so_far(text)} for text in self.scene.questions or ()
            ],
            "parameters": self._parameters(),
            "ask_next": self.ask_next and self.ask_next.summary,
        }

    def _parameters(self) -> dict[str, Any] | None:
        if not self.model.parameter_names:
            return None
        return {
            name: {column: spread_of(values.to_numpy()) for column, values in draws.parameters.items()}
            for name, draws in self.distributions.items()
            if draws.ready
        }

    def _noise(self) -> dict[str, Any] | None:
        if self.posterior is None:
            return None
        functions = self.posterior.functions.subset(2_000 if self.scene.sketchable else 128)
        return self.model.likelihood.noise_summary(self.model.fit_of(functions))

    def _hyperparameters(self) -> dict[str, Any]:
        if self.posterior is None:
            return {}
        named = self.model.family.named(self.posterior.functions.weights, "hyperparameter")
        return {name: spread_of(values) for name, values in named.items()}


def _sampling(draws: Draws | None) -> dict[str, Any] | None:
    if draws is None:
        return None
    common = {"method": draws.method, "converged": draws.converged, "draws": len(draws.functions)}
    if isinstance(draws, PooledDraws):
        mixed = draws.mixed if draws.done else None
        figures = {"rhat": mixed.rhat, "ess": mixed.ess, "tail_ess": mixed.tail_ess} if mixed else {}
        return common | {"pooled": True} | figures
    if (fitted := draws.approximation) is not None:
        return common | {
            "steps": fitted.steps,
            "objective": fitted.objective[-1] if fitted.objective else None,
        }
    found = draws.diagnostics
    if found is None or draws.history is None:
        return common
    return {
        **common,
        "rhat": found.rhat,
        "ess": found.ess,
        "tail_ess": found.tail_ess,
        "acceptance": found.acceptance,
        "divergent": found.divergent,
        "iterations": len(draws.history.values),
        "step_size": draws.step_size,
        "leapfrog_steps": draws.leapfrog_steps,
    }
