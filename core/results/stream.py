"""The one stream from a model to its result: sample, check, judge the beliefs, compare, report and answer.

Every step between two snapshots is short, so that a run can pause, stop or give way there.
"""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, lru_cache
from time import perf_counter
from typing import Any, TypeAlias

from ..checks.free_model import beside_the_smooth_model, is_compared
from ..checks.leave_one_out import can_leave_out, leave_one_out
from ..checks.model_choice import chosen, decide, is_undecided
from ..checks.noise import adopt_noise, awaits_a_fit, wrong_noise
from ..checks.patterns import missed_shape
from ..checks.sampling import band_too_wide
from ..checks.verdicts import judge
from ..fitting.draws import Draws
from ..fitting.expert_weights import Weights, own_model, stated_weights, updated_weights
from ..fitting.linear.of_a_model import is_linear
from ..fitting.mixed.start import awaits_parameters, with_varying_parameters
from ..fitting.model import Model
from ..fitting.pooled_draws import PooledDraws, progress
from ..fitting.stages import Stages
from ..scene.schema import Show
from ..steps import meanwhile
from .result import Result

Focus: TypeAlias = Callable[[], Show]
# It yields while it works, and returns the fields of the result that it has filled in.
Step: TypeAlias = Generator[None, None, dict[str, Any]]


def snapshots(model: Model, focus: Focus, *, evaluate: bool) -> Iterator[Result]:
    """Of a whole run. The last is the result.

    Args:
        model: What is fitted.
        focus: Names what is on the screen, which goes first, and may change on the way.
        evaluate: Whether to make the report and the sweep of a scene that has rows.
    """
    started = perf_counter()
    known: dict[str, Any] = {}
    seconds: dict[str, float] = {}

    def updated(result: Result) -> Result:
        return replace(result, **known, timing=result.timing | seconds | {"total": perf_counter() - started})

    def after(name: str, step: Callable[[Result], Step], result: Result) -> Generator[Result, None, Result]:
        before = perf_counter()
        known.update((yield from meanwhile(step(result), result)))
        seconds[name] = perf_counter() - before
        yield (result := updated(result))
        return result

    for sampled in _of_the_chosen_model(model, lambda each: _with_the_rows_noise(each, focus)):
        yield (result := updated(sampled))
        # The check does not wait for the fits without beliefs.
        if result.posterior and result.done and not (result.checked or result.provisional):
            result = yield from after("check", _checked, result)
    if result.posterior and model.scene.beliefs:
        result = yield from after("verdicts", _judged, result)
    if result.left_out and is_compared(result.model):
        result = yield from after("comparison", _compared, result)
    if result.posterior and evaluate:
        for evaluated in result.evaluating():
            yield evaluated
        yield (result := updated(evaluated))
    if model.scene.questions and result.cannot_answer:
        result = yield from after("answers", Result.answerable, result)
    if model.scene.questions and result.model.family.priors:
        yield from after("ranges", _with_wider_ranges, result)


def _with_the_rows_noise(model: Model, focus: Focus) -> Iterator[Result]:
    """Snapshots under the likelihood and effects that the rows choose. A formula's may start over once."""
    sample = _pooled if model.scene.experts else _sampled
    sampled = sample(model, focus)  # which does nothing until it is asked
    if awaits_parameters(model):
        model = yield from meanwhile(with_varying_parameters(model), replace(next(sampled), provisional=True))
        sampled = sample(model, focus)
    result = None
    if awaits_a_fit(model):
        for result in sampled:
            yield replace(result, provisional=True)
            if result.done and result.data_alone and result.data_alone.done:
                break
    if adopted := adopt_noise(model, result.data_alone if result else None):
        yield from (replace(each, adoption=adopted.note) for each in sample(adopted.model, focus))
        return
    yield from [result] if result else []
    yield from sampled


def _sampled(model: Model, focus: Focus, *, in_a_crowd: bool = False) -> Iterator[Result]:
    """A snapshot after every iteration of any distribution."""
    stages = Stages(model, in_a_crowd=in_a_crowd)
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
        # First something to look at for the prior and the posterior, and only then refinement. But a linear
        # model's posterior settles so soon that a prior which is not shown can wait for it.
        shown = focus()
        name = min(unfinished, key=lambda n: (n == "data_alone", latest[n].phase != "starting", n != shown))
        if shown == "posterior" and shown in unfinished and is_linear(model):
            name = shown
        if latest[name].method == "hmc":
            advance(name)
            continue
        # HMC's chains fill the cores by themselves. Adam's steps do not, so its fits go side by side.
        with ThreadPoolExecutor(len(unfinished)) as pool:
            list(pool.map(advance, [n for n in unfinished if latest[n].method != "hmc"]))


def _pooled(model: Model, focus: Focus) -> Iterator[Result]:
    """Snapshots of all experts' runs, of their pool  p(f) = Σ share · p_expert(f),  and of its posterior."""
    stated = stated_weights(model.scene)

    def own_focus() -> Show:
        """The experts take turns by the phase of their slowest distribution, so no prior may wait."""
        return "prior" if focus() == "prior" else "both"

    def rank(name: str) -> int:
        """In a crowd, once each has something to show, one ends before the next goes on."""
        phase = min(map(progress, latest[name].distributions.values()))
        return min(phase, 1) if in_a_crowd else phase

    in_a_crowd = model.scene.has_a_crowd
    streams = {name: _sampled(own_model(model, name), own_focus, in_a_crowd=in_a_crowd) for name in stated}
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
        return Result(model, first.free, fitted, late_prior, {}, dict(latest), weights=weights)

    while streams:
        yield snapshot()
        name = min(streams, key=rank)
        if (advanced := next(streams[name], None)) is None:
            del streams[name]
        latest[name] = advanced or latest[name]
    yield (result := snapshot())
    if result.posterior is not None:
        steps = updated_weights(stated, {name: own.fitted for name, own in latest.items()})
        yield snapshot((yield from meanwhile(steps, result)))


def _of_the_chosen_model(model: Model, sample: Callable[[Model], Iterator[Result]]) -> Iterator[Result]:
    """The model's own snapshots, or from where the rows turn out to call for it, its alternative's."""
    sampled = sample(model)
    if is_undecided(model):
        for result in sampled:
            yield result
            if result.showable:  # so that there is a picture meanwhile
                break
        yield from meanwhile(decide(model), result)
    if other := chosen(model):
        sampled = (replace(each, recorded=(other.note,)) for each in sample(other.model))
    yield from sampled


def _checked(result: Result) -> Step:
    posterior = result.fitted["posterior"]
    found = [*band_too_wide(posterior)]
    yield
    found += missed_shape(posterior)
    left_out = None
    if can_leave_out(posterior):
        left_out = yield from leave_one_out(posterior)
        found += yield from wrong_noise(posterior, result.scene)
    return {"checked": True, "left_out": left_out, "recorded": (*result.recorded, *found)}


def _judged(result: Result, expert: str | None = None) -> Step:
    if not result.experts:
        assert result.posterior is not None and result.data_alone is not None
        verdicts, found = yield from judge(result.posterior, result.data_alone, result.free, expert)
        return {"verdicts": verdicts, "recorded": (*result.recorded, *found)}
    experts = {}
    for name, own in result.experts.items():
        experts[name] = replace(own, **(yield from _judged(own, name)))
    result = replace(result, experts=experts)
    verdicts = tuple(result.run_of(index).verdicts[index] for index in range(len(result.scene.beliefs)))
    return {"experts": experts, "verdicts": verdicts}


def _with_wider_ranges(result: Result) -> Step:
    for varied in result.varying(everything=False):
        yield
        result = varied
    return {"variants": result.variants}


def _compared(result: Result) -> Step:
    assert result.posterior is not None and result.left_out is not None
    comparison = yield from beside_the_smooth_model(result.posterior, result.left_out)
    return {"comparison": comparison, "recorded": (*result.recorded, *comparison.findings())}
