"""Several experts: each one's prior and posterior, and their mixtures with the experts' weights."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import perf_counter
from typing import Any

from .checks.check import check_fit
from .draws import Draws
from .feedback import Influence
from .fit import Focus, compared, fit
from .model import Model
from .result import Result

_PHASES = ("starting", "tuning", "sampling", "done")


@dataclass(frozen=True, eq=False, repr=False)
class PooledResult(Result):
    """The data do not change the weights: the posterior is the pool of the experts' posteriors."""

    experts: dict[str, Result] = field(default_factory=dict, repr=False)

    @cached_property
    def warnings(self) -> list[str]:
        shared = self.model.warnings
        each = [
            f"{name}: {text}"
            for name, own in self.experts.items()
            for text in own.warnings
            if text not in shared
        ]
        return [*shared, *each, *(self.check.warnings if self.check else ())]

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
        kept = ("converged", "prior", "posterior", "answers", "parameters", "ask_next")
        experts = [
            {"name": name, "weight": share, **{key: self.experts[name].summary[key] for key in kept}}
            for name, share in shares(self.model).items()
        ]
        return super().summary | {"experts": experts}

    def _owner(self, index: int) -> Result | None:
        return self.experts.get(self.scene.beliefs[index].expert or "")


def shares(model: Model) -> dict[str, float]:
    """Each expert's weight by name. They sum to 1."""
    experts = model.scene.experts or ()
    return {expert.name: expert.weight / sum(each.weight for each in experts) for expert in experts}


def pool(model: Model, focus: Focus) -> Iterator[PooledResult]:
    """Snapshots of all experts' runs, and of their linear pool  p(f) = Σ share · p_expert(f)."""
    started = perf_counter()
    streams = {name: fit(_own_model(model, name), focus, checked=False) for name in shares(model)}
    latest = {name: next(stream) for name, stream in streams.items()}
    while True:
        first = next(iter(latest.values()))
        fitted = {name: _mixture(model, latest, name) for name in first.distributions}
        fitted |= {"data_alone": first.data_alone} if first.data_alone else {}
        timing = {"total": perf_counter() - started}
        yield (result := PooledResult(model, first.free, fitted, first.late_prior, timing, dict(latest)))
        if not streams:
            for check in check_fit(result.posterior) if result.posterior else ():
                yield (result := replace(result, check=check))
            yield from compared(result)
            return
        name = min(
            streams, key=lambda n: min(_PHASES.index(d.phase) for d in latest[n].distributions.values())
        )
        if (snapshot := next(streams[name], None)) is None:
            del streams[name]
        latest[name] = snapshot or latest[name]


def _own_model(model: Model, expert: str) -> Model:
    """The others' beliefs stay, switched off, so that every belief keeps its number."""
    beliefs = [
        b if b.expert in (None, expert) else b.model_copy(update={"enabled": False})
        for b in model.scene.beliefs
    ]
    seed = (model.scene.seed + 1_000_003 * list(shares(model)).index(expert)) % 2**32
    return model.varied(beliefs=tuple(beliefs), experts=None, seed=seed)


def _mixture(model: Model, latest: dict[str, Result], name: str) -> Draws:
    """With the diagnostics of the expert whose chains are worst off."""
    parts = {expert: (share, latest[expert].fitted[name]) for expert, share in shares(model).items()}
    worst = min(
        (d for _, d in parts.values()),
        key=lambda d: (_PHASES.index(d.phase), d.converged, d.method == "exact"),
    )
    ready = {expert: part for expert, part in parts.items() if part[1].ready}
    pooled = ready if any(share for share, _ in ready.values()) else {}
    return replace(worst, model=model, iterations=[], tilts=None, pooled=pooled)
