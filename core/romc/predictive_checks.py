"""The checks that simulate from a finished run's posterior. A large ESS shows none of these faults."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .. import thresholds
from ..arrays import Floats
from ..errors import listed, quote
from ..findings import Code, Finding, Severity
from ..steps import Steps
from ..wording import rounded
from .calls import Simulations
from .checks import USE_SMC, set_epsilon
from .handover import weight_faults
from .importance import Weighted
from .simulators import FunctionSimulator
from .state import State
from .survey import differ

Run = TypeVar("Run", bound=State)

_REPLICATES = 500
_LEAST_REPLICATES = 30
_PROBES = 48
_PREDICTIONS = 2_000
_HOLDING_POINTS = 512
# Of a budget: for the checks, and for each of the predictions and the beliefs.
_CHECKS_SHARE = 0.04
_ANSWERS_SHARE = 0.1
_MOST_NAMED = 4


class _Probe(NamedTuple):
    """Simulations from the posterior, kept with their noise so that either part can be varied alone."""

    points: Floats  # (runs, parameters), in scaled units
    noise: Floats  # (runs, 1, noise size)
    outputs: Floats  # (runs, outputs)


def calls_to_check(simulations: Simulations) -> int:
    """What `with_checks` may take."""
    problem = simulations.problem
    return (
        simulations.affordable(_REPLICATES + 4 * _PROBES, _CHECKS_SHARE)
        + simulations.affordable(_PREDICTIONS * len(problem.scene.predict_at), _ANSWERS_SHARE)
        + simulations.affordable(2 * _HOLDING_POINTS * problem.beliefs.holding_calls, _ANSWERS_SHARE)
    )


def with_checks(simulations: Simulations, run: Run) -> Steps[Run]:
    """The run with what these checks find, its posterior predictive p-values, and the scene's answers."""
    if not len(run.posterior):
        return run
    problem = run.problem
    run = run.with_findings(*_unsound_weights(run), *_matched_by_order(run))
    run = replace(
        run, predictions=(yield from _predictions(simulations, run)), holds=_holds(simulations, run)
    )
    rng = problem.rng("pilot", 6)
    rows = problem.distinct_rows
    count = simulations.affordable(_REPLICATES, _CHECKS_SHARE, 1 + 4 * _PROBES / _REPLICATES)
    if count < _LEAST_REPLICATES:
        return run
    points = _points(run, run.posterior, count, rng)
    noise = problem.draw_noise(rng, count, rows)
    replicates = yield from simulations.outputs(noise, points)
    some = slice(count * _PROBES // _REPLICATES)
    probe = _Probe(points[some], noise[some, :1], replicates[some, : problem.observed.shape[1]])
    no_noise = yield from _no_noise(simulations, run, probe, rng)
    run = run.with_findings(*no_noise, *(yield from _informative_output_left_out(simulations, run, probe)))
    replicates = np.tile(replicates[np.isfinite(replicates).all(axis=1)], len(problem.observed) // rows)
    if not len(replicates):
        return run
    observed = problem.observed.ravel()
    # Mid-p-values: a count that equals the observed one is half below it.
    p_values = np.mean(replicates < observed, axis=0) + np.mean(replicates == observed, axis=0) / 2
    return replace(run.with_findings(*_cannot_reproduce(run, replicates)), check=p_values)


def _unsound_weights(run: State) -> Iterator[Finding]:
    advice, remedy = "the method smc", USE_SMC
    if run.epsilon and run.engine != "romc":
        advice, remedy = "a larger ε", set_epsilon(2 * run.epsilon)
    for fault in weight_faults(run):
        text = f"{fault.cause}, so mass may be missing, whatever the effective sample size. Try {advice}."
        yield Finding(fault.kind, "invalid", text, fault.evidence, remedy)


def _no_noise(
    simulations: Simulations, run: State, probe: _Probe, rng: np.random.Generator
) -> Steps[list[Finding]]:
    problem = run.problem
    other_noise = np.roll(probe.noise, 1, axis=0)
    if differ(probe.outputs, (yield from simulations.outputs(other_noise, probe.points))).any():
        return []
    # Noise may be rare at the posterior alone, as for a count whose rate is near zero.
    anywhere = problem.prior.draw(rng, len(other_noise))
    one = yield from simulations.outputs(probe.noise, anywhere)
    if differ(one, (yield from simulations.outputs(other_noise, anywhere))).any():
        return []
    advice = "Add noise to an output, as in y = a + 0.1u."
    # Formulas show that they have no noise, so an ε that was stated for them is meant as a tolerance.
    is_tolerance = isinstance(run.scene.inference.epsilon, float)
    if isinstance(problem.simulator, FunctionSimulator):
        is_tolerance = False
        advice = (
            "Draw its noise from the generator or key that it is given as its second argument, "
            "and from no seed of its own."
        )
    text = (
        "The simulator has no noise: every seed gives the same output. So the posterior's width comes from "
        f"ε alone, and says nothing about the uncertainty. {advice}"
    )
    severity: Severity = "caution" if is_tolerance else "invalid"
    return [Finding(Code.NO_NOISE, severity, text, {"pairs_of_seeds": 2 * len(other_noise)})]


def _informative_output_left_out(simulations: Simulations, run: State, probe: _Probe) -> Steps[list[Finding]]:
    """The screening draws from the prior, and can miss an output that moves on a sliver of it."""
    informative = run.distance.informative
    if informative.all():
        return []
    moved = yield from simulations.outputs(probe.noise, np.roll(probe.points, 1, axis=0))
    if names := list(
        compress(run.scene.output_names, differ(probe.outputs, moved).any(axis=0) & ~informative)
    ):
        text = (
            f"{listed(map(quote, names))} seemed not to depend on the parameters, and was left out of the "
            "distance. Near the posterior it does, so do not rely on this posterior. "
            "Narrow the prior to where it moves."
        )
        return [Finding(Code.INFORMATIVE_OUTPUT_LEFT_OUT, "invalid", text, {"outputs": names})]
    return []


def _matched_by_order(run: State) -> Iterator[Finding]:
    names = run.scene.output_names
    if isinstance(run.scene.observed[0], dict) and len(names) > 1 and not run.problem.gives_labels():
        text = (
            "The observed values have labels and the simulator's have none, "
            f"so they are matched in this order: {listed(map(quote, names))}."
        )
        yield Finding(Code.MATCHED_BY_ORDER, "caution", text, {"outputs": list(names)})


def _predictions(simulations: Simulations, run: State) -> Steps[list[dict[str, Any]]]:
    scene = run.scene
    rng = run.problem.rng("predict")
    found = []
    count = simulations.affordable(_PREDICTIONS, _ANSWERS_SHARE, max(len(scene.predict_at), 1))
    for place in scene.predict_at if count else ():
        inputs = np.array([[place[name] for name in scene.names]])
        noise = run.problem.draw_noise(rng, count, 1)
        runs = yield from simulations.outputs(noise, _points(run, run.posterior, count, rng), inputs)
        finite = np.isfinite(runs).all(axis=1)
        outputs = Weighted.of(runs[finite]).describe(scene.output_names)
        found.append({"at": dict(place), "outputs": outputs, "undefined": float(np.mean(~finite))})
    return found


def _holds(simulations: Simulations, run: State) -> tuple[tuple[float, float], ...]:
    beliefs = run.problem.beliefs
    count = simulations.affordable(_HOLDING_POINTS, _ANSWERS_SHARE, max(2 * beliefs.holding_calls, 1))
    if not beliefs.fields or not count:
        return ()
    rng = np.random.default_rng(0)
    imposed, free = (
        [float(holds.mean()) for holds in beliefs.holding(posterior.resample(count, rng), simulations.charge)]
        for posterior in (run.posterior, run.posterior_without_beliefs)
    )
    return tuple(zip(imposed, free, strict=True))


def _points(run: State, posterior: Weighted, count: int, rng: np.random.Generator) -> Floats:
    return run.problem.prior.scaling.to_scaled(posterior.resample(count, rng))


def _cannot_reproduce(run: State, replicates: Floats) -> Iterator[Finding]:
    """The posterior predictive check. A missed value that hardly ever varies has not been fitted at all."""
    observed = run.problem.observed.ravel()
    low, middle, high = np.quantile(replicates, [0, 0.5, 1], axis=0)
    reach = thresholds.PREDICTIVE_REACH + thresholds.PREDICTIVE_REACH_PER_LOG * np.log(len(observed))
    rounding = 1e-6 * np.abs(observed)
    above = observed > middle + reach * (high - middle) + rounding
    below = observed < middle - reach * (middle - low) - rounding
    missed = np.flatnonzero(above | below)
    if not len(missed):
        return
    names = run.problem.value_names
    constant = np.mean(replicates == middle, axis=0) > thresholds.NEARLY_CONSTANT
    cases = [
        f"{quote(names[i])} is {rounded(observed[i])}, against "
        + (f"always {rounded(low[i])}" if low[i] == high[i] else f"{rounded(low[i])} to {rounded(high[i])}")
        for i in missed
    ]
    # A distance of the user's own may ignore a value on purpose.
    unfitted = constant[missed].any() and run.scene.simulator.distance is None
    yield Finding(
        Code.CANNOT_REPRODUCE,
        "invalid" if unfitted else "caution",
        "The simulator cannot make the observed values, going by "
        f"{len(replicates)} simulations from the posterior: {listed(cases, _MOST_NAMED)}. "
        "Check the observation and its units, change the prior, or change the model.",
        {"values": [names[i] for i in missed], "simulations": len(replicates)},
    )
