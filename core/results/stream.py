"""The one stream from a model to its result: sample, check, judge the beliefs, compare, report and answer.

Every step between two snapshots is short, so that a run can pause, stop or give way there.
"""

import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, lru_cache
from time import perf_counter
from typing import Any, TypeAlias, TypeVar

from cachetools import LRUCache

from ..checks.free_network import beside_the_network, is_compared
from ..checks.leave_one_out import can_leave_out, leave_one_out
from ..checks.noise import wrong_noise
from ..checks.patterns import missed_shape
from ..checks.sampling import band_too_wide
from ..checks.verdicts import judge
from ..fitting.draws import Draws, rows_key
from ..fitting.expert_weights import Weights, own_model, stated_weights, updated_weights
from ..fitting.methods import after_pilot, needs_pilot
from ..fitting.model import Model
from ..fitting.pooled_draws import PooledDraws, progress
from ..fitting.stages import Stages
from ..fitting.workers import DistributionName, worker
from .result import Result

Focus: TypeAlias = Callable[[], DistributionName]
Found = TypeVar("Found")
# It yields while it works, and returns the fields of the result that it has filled in.
Step: TypeAlias = Generator[None, None, dict[str, Any]]

_pilots: LRUCache[bytes, int] = LRUCache(256)  # the leapfrog steps that each found
_lock = threading.Lock()


def snapshots(model: Model, focus: Focus, *, evaluate: bool) -> Iterator[Result]:
    """Of a whole run. The last is the result.

    Args:
        model: What is fitted.
        focus: Names the distribution that goes first, and may change on the way.
        evaluate: Whether to make the report and the sweep of a scene that has rows.
    """
    started = perf_counter()
    known: dict[str, Any] = {}
    seconds: dict[str, float] = {}

    def updated(result: Result) -> Result:
        return replace(result, **known, timing=result.timing | seconds | {"total": perf_counter() - started})

    def after(name: str, step: Callable[[Result], Step], result: Result) -> Generator[Result, None, Result]:
        before = perf_counter()
        known.update((yield from _meanwhile(step(result), result)))
        seconds[name] = perf_counter() - before
        yield (result := updated(result))
        return result

    sample = _pooled if model.scene.experts else _sampled
    for sampled in _piloted(model, lambda chosen: sample(chosen, focus)):
        yield (result := updated(sampled))
        # The check does not wait for the fits without beliefs.
        if result.posterior and result.done and not result.checked:
            result = yield from after("check", _checked, result)
    if result.posterior and model.scene.beliefs:
        result = yield from after("verdicts", _judged, result)
    if result.left_out and is_compared(result.model):
        result = yield from after("comparison", _compared, result)
    if result.posterior and evaluate:
        for evaluated in result.evaluating():
            yield evaluated
        yield (result := updated(evaluated))
    for _, sampling in result.samplings if model.scene.questions else ():
        for _ in sampling.steps():
            yield result


def _meanwhile(steps: Generator[None, None, Found], snapshot: Result) -> Generator[Result, None, Found]:
    """The same snapshot between the steps."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            found: Found = end.value
            return found
        yield snapshot


def _sampled(model: Model, focus: Focus) -> Iterator[Result]:
    """A snapshot after every iteration of any distribution."""
    stages = Stages(model)
    latest = stages.latest
    seconds: dict[str, float] = {}

    def advance(name: str) -> None:
        before = perf_counter()
        calibrating = stages.calibrating
        stages.advance(name)
        seconds[name] = seconds.get(name, 0.0) + perf_counter() - before
        if calibrating and name == "prior":
            seconds["calibration"] = seconds[name]

    while True:
        yield Result(model, stages.free, dict(latest), stages.late_prior, dict(seconds))
        if not (unfinished := stages.open()):
            return
        # First something to look at for the prior and the posterior, and only then refinement.
        name = min(unfinished, key=lambda n: (n == "data_alone", latest[n].phase != "starting", n != focus()))
        if latest[name].method == "hmc":
            advance(name)
            continue
        # HMC's chains fill the cores by themselves. Adam's steps do not, so its fits go side by side.
        with ThreadPoolExecutor(len(unfinished)) as pool:
            list(pool.map(advance, [n for n in unfinished if latest[n].method != "hmc"]))


def _pooled(model: Model, focus: Focus) -> Iterator[Result]:
    """Snapshots of all experts' runs, of their pool  p(f) = Σ share · p_expert(f),  and of its posterior."""
    stated = stated_weights(model.scene)
    streams = {name: _sampled(own_model(model, name), focus) for name in stated}
    latest = {name: next(stream) for name, stream in streams.items()}

    @lru_cache(2)  # so that a finished prior is mixed and diagnosed once
    def mixture(parts: tuple[tuple[float, Draws], ...], final: bool = True) -> Draws:
        return PooledDraws.of(model, dict(zip(stated, parts, strict=True)), final=final)

    late_prior = cache(lambda: mixture(tuple((stated[name], own.prior) for name, own in latest.items())))

    def snapshot(weights: Weights | None = None) -> Result:
        first = next(iter(latest.values()))
        fitted: dict[str, Draws] = {}
        for name, shares in {"prior": stated, "posterior": weights.shares if weights else stated}.items():
            if all(name in own.fitted for own in latest.values()):
                parts = tuple((shares[expert], own.fitted[name]) for expert, own in latest.items())
                fitted[name] = mixture(parts, name == "prior" or weights is not None)
        fitted |= {"data_alone": first.data_alone} if first.data_alone and model.has_beliefs else {}
        return Result(model, first.free, fitted, late_prior, {}, dict(latest), weights)

    while streams:
        yield snapshot()
        name = min(streams, key=lambda n: min(map(progress, latest[n].distributions.values())))
        if (advanced := next(streams[name], None)) is None:
            del streams[name]
        latest[name] = advanced or latest[name]
    yield (result := snapshot())
    if result.posterior is not None:
        steps = updated_weights(stated, {name: own.fitted for name, own in latest.items()})
        yield snapshot((yield from _meanwhile(steps, result)))


def _piloted(model: Model, sample: Callable[[Model], Iterator[Result]]) -> Iterator[Result]:
    """By the model's method, or by MAP from where HMC turns out to be too slow."""
    sampled = sample(model)
    if model.method == "hmc" and needs_pilot(model.scene, len(model.data)):
        steps = yield from _pilot(model, sampled)
        if choice := after_pilot(model.scene, len(model.data), steps):
            sampled = sample(model.approximated(choice))
    yield from sampled


def _pilot(model: Model, sampled: Iterator[Result]) -> Generator[Result, None, int]:
    """The leapfrog steps that the rows alone need, so that no belief changes the method."""
    key = rows_key(model) or b""
    with _lock:
        known = _pilots.get(key) if key else None
    if known is not None:
        return known
    result = next(sampled)
    # Without beliefs the run itself is that fit.
    alone = worker(model, "data_alone", "hmc") if model.has_beliefs else None
    while (draws := alone.draws() if alone else result.fitted["posterior"]).phase in ("starting", "tuning"):
        yield result
        if alone:
            alone.advance()
        else:
            result = next(sampled)
    with _lock:
        _pilots[key] = draws.leapfrog_steps or 0
    return draws.leapfrog_steps or 0


def _checked(result: Result) -> Step:
    posterior = result.fitted["posterior"]
    found = [*band_too_wide(posterior)]
    yield
    found += missed_shape(posterior)
    left_out = None
    if can_leave_out(posterior):
        left_out = yield from leave_one_out(posterior)
        found += yield from wrong_noise(posterior, left_out)
    return {"checked": True, "left_out": left_out, "recorded": tuple(found)}


def _judged(result: Result) -> Step:
    if not result.experts:
        assert result.posterior is not None and result.data_alone is not None
        verdicts, found = yield from judge(result.posterior, result.data_alone, result.free)
        return {"verdicts": verdicts, "recorded": (*result.recorded, *found)}
    experts = {}
    for name, own in result.experts.items():
        experts[name] = replace(own, **(yield from _judged(own)))
    result = replace(result, experts=experts)
    verdicts = tuple(result.run_of(index).verdicts[index] for index in range(len(result.scene.beliefs)))
    return {"experts": experts, "verdicts": verdicts}


def _compared(result: Result) -> Step:
    assert result.posterior is not None and result.left_out is not None
    comparison = yield from beside_the_network(result.posterior, result.left_out)
    return {"comparison": comparison, "recorded": (*result.recorded, *comparison.findings())}
