"""Several experts: each one's prior and posterior, the pool of their priors, and the posterior of that."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from time import perf_counter
from typing import Any

from .advice import unconverged
from .checks.check import check_fit
from .draws import Draws
from .expert_weights import Weights, updated_weights
from .feedback import Influence
from .fit import Focus, compared, fit
from .methods import Choice
from .model import Model
from .pooled_draws import PooledDraws, progress
from .result import Result
from .uncertainty import Sampling


@dataclass(frozen=True, eq=False, repr=False)
class PooledResult(Result):
    """The prior mixes the experts' with their stated weights, and the posterior with their updated ones."""

    experts: dict[str, Result] = field(default_factory=dict, repr=False)
    weights: Weights | None = field(default=None, repr=False)  # given the rows, once they are known

    @property
    def heaviest(self) -> str:
        """The expert who counts for most."""
        weights = self.weights.shares if self.weights else shares(self.model)
        return max(weights, key=weights.__getitem__)

    @property
    def converged(self) -> bool:
        return super().converged and (self.weights is None or self.weights.settled)

    @property
    def samplings(self) -> list[tuple[float, Sampling]]:
        return [
            (share, sampling)
            for name, share in (self.weights.shares.items() if self.weights else ())
            for _, sampling in self.experts[name].samplings
            if share * self.scene.inference.draws >= 0.5
        ]

    @cached_property
    def warnings(self) -> list[str]:
        shared = self.model.warnings
        each = [
            f"{name}: {text}"
            for name, own in self.experts.items()
            for text in own.warnings
            if text not in shared and text not in self._of_no_account(name)
        ]
        return [*shared, *self._unsettled(), *each, *(self.check.warnings if self.check else ())]

    def _of_no_account(self, name: str) -> list[str]:
        """The pool has no draws from the posterior of an expert whom the rows rule out."""
        posterior = self.experts[name].posterior
        ruled_out = self.weights is not None and not self.weights.shares[name]
        return unconverged("posterior", posterior) if posterior and ruled_out else []

    def _unsettled(self) -> Iterator[str]:
        if self.weights is not None and not self.weights.settled:
            yield (
                "The experts' weights given the data have not converged, so do not rely on the posterior. "
                "Check the beliefs that the data contradict."
            )
        for name, draws in self.distributions.items():
            if isinstance(draws, PooledDraws) and draws.done and draws.mixed and not draws.mixed.converged:
                yield (
                    f"The pooled {name} has not converged (R-hat {draws.mixed.rhat:.3f}, "
                    f"{min(draws.mixed.ess, draws.mixed.tail_ess):.0f} effective draws). Try more draws."
                )

    @property
    def named_priors(self) -> dict[str, Any] | None:
        """Each expert's own, as a pool of them is no ordinary distribution."""
        own = {name: found for name, run in self.experts.items() if (found := run.named_priors)}
        if len(own) < len(self.experts):
            return None
        texts = [
            f"{name}, weight {share:.0%}:\n{own[name]['text']}" for name, share in shares(self.model).items()
        ]
        return {"experts": own, "text": "\n".join(texts)}

    @property
    def nbytes(self) -> int:
        return super().nbytes + sum(own.nbytes for own in self.experts.values())

    @property
    def statements_hold(self) -> bool:
        return all(own.statements_hold for own in self.experts.values())

    @cached_property
    def influences(self) -> list[Influence | None]:
        return [
            own.influences[i] if (own := self._owner(i)) else None for i in range(len(self.scene.beliefs))
        ]

    def share(self, name: str, index: int) -> float | None:
        """An expert's belief is counted in their own draws, and one that all share in the pool."""
        return own.share(name, index) if (own := self._owner(index)) else super().share(name, index)

    def tilt(self, index: int) -> float | None:
        return own.tilt(index) if (own := self._owner(index)) else None

    @cached_property
    def summary(self) -> dict[str, Any]:
        pooled = super().summary  # first, as it makes the draws for the answers of the experts who count
        return pooled | {
            "experts": [each | self.experts[each["name"]].outline for each in self.expert_weights]
        }

    @property
    def expert_weights(self) -> list[dict[str, Any]]:
        """Each one's `name`, stated `weight` and `posterior_weight`, which is None until there is one."""
        return [
            {"name": name, "weight": share, "posterior_weight": self.weights and self.weights.shares[name]}
            for name, share in shares(self.model).items()
        ]

    def _owner(self, index: int) -> Result | None:
        return self.experts.get(self.scene.beliefs[index].expert or "")


def shares(model: Model) -> dict[str, float]:
    """Each expert's weight by name. They sum to 1."""
    experts = model.scene.experts or ()
    return {expert.name: expert.weight / sum(each.weight for each in experts) for expert in experts}


def pool(model: Model, focus: Focus) -> Iterator[PooledResult]:
    """Snapshots of all experts' runs, of their pool  p(f) = Σ share · p_expert(f),  and of its posterior."""
    started = perf_counter()
    stated = shares(model)
    streams = {name: fit(_own_model(model, name), focus, checked=False) for name in stated}
    latest = {name: next(stream) for name, stream in streams.items()}

    @cache
    def late_prior() -> Draws:
        return PooledDraws.of(model, {name: (stated[name], own.prior) for name, own in latest.items()})

    def snapshot(weights: Weights | None = None) -> PooledResult:
        first = next(iter(latest.values()))
        fitted: dict[str, Draws] = {}
        for name, each in {"prior": stated, "posterior": weights.shares if weights else stated}.items():
            if all(name in own.fitted for own in latest.values()):
                parts = {expert: (each[expert], own.fitted[name]) for expert, own in latest.items()}
                fitted[name] = PooledDraws.of(model, parts, final=name == "prior" or weights is not None)
        fitted |= {"data_alone": first.data_alone} if first.data_alone and model.has_beliefs else {}
        timing = {"total": perf_counter() - started}
        return PooledResult(model, first.free, fitted, late_prior, timing, dict(latest), weights)

    while streams:
        yield snapshot()
        name = min(streams, key=lambda n: min(map(progress, latest[n].distributions.values())))
        if (advanced := next(streams[name], None)) is None:
            del streams[name]
        latest[name] = advanced or latest[name]
    yield (result := snapshot())
    if result.posterior is None:
        return
    steps = updated_weights(stated, latest)
    while result.weights is None:
        try:
            next(steps)
        except StopIteration as end:
            result = snapshot(end.value)
        yield result
    for check in check_fit(result.fitted["posterior"]):
        yield (result := replace(result, check=check))
    yield from compared(result)


def _own_model(model: Model, expert: str) -> Model:
    """The others' beliefs stay, switched off, so that every belief keeps its number."""
    beliefs = [
        b if b.expert in (None, expert) else b.model_copy(update={"enabled": False})
        for b in model.scene.beliefs
    ]
    seed = (model.scene.seed + 1_000_003 * list(shares(model)).index(expert)) % 2**32
    own = model.varied(beliefs=tuple(beliefs), experts=None, seed=seed)
    return own if own.method == model.method else own.approximated(Choice(model.method, model.method_reason))
