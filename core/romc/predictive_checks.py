"""The checks that simulate from a finished run's posterior. A large ESS shows none of these faults."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import NamedTuple, TypeVar

import numpy as np

from .. import thresholds
from ..arrays import Floats
from ..errors import listed, quote
from ..findings import Code, Finding
from ..wording import rounded
from .checks import USE_SMC, set_epsilon
from .handover import stepwise_parameters, weight_faults
from .outputs import differ
from .simulators import FunctionSimulator
from .state import State

Run = TypeVar("Run", bound=State)

_REPLICATES = 500
_FUNNEL_POINTS = 64
_FUNNEL_SEEDS = 4
_MOST_NAMED = 4


class _Probe(NamedTuple):
    """Simulations from the posterior, kept with their noise so that either part can be varied alone."""

    points: Floats  # (runs, parameters), in scaled units
    noise: Floats  # (runs, 1, noise size)
    outputs: Floats  # (runs, outputs)


def with_checks(run: Run) -> Run:
    """The run with what these checks find, and with its posterior predictive p-values as `check`."""
    if not len(run.posterior):
        return run
    problem = run.problem
    rng = problem.rng("pilot", 6)
    points = problem.prior.scaling.to_scaled(run.posterior.resample(problem.pilot_simulations, rng))
    noise = problem.simulator.draw_noise(rng, (problem.pilot_simulations, 1))
    probe = _Probe(points, noise, problem.outputs(noise, points))
    run = run.with_findings(
        *_unsound_weights(run),
        *_no_noise(run, probe, rng),
        *_informative_output_left_out(run, probe),
        *_funnel(run, probe),
        *_matched_by_order(run),
    )
    replicates = _replicates(run)
    if not len(replicates):
        return run
    observed = problem.observed.ravel()
    # Mid-p-values: a count that equals the observed one is half below it.
    p_values = np.mean(replicates < observed, axis=0) + np.mean(replicates == observed, axis=0) / 2
    return replace(run.with_findings(*_cannot_reproduce(run, replicates)), check=p_values)


def _unsound_weights(run: State) -> Iterator[Finding]:
    advice, remedy = "the method smc", USE_SMC
    if run.epsilon and run.engine in ("smc", "apart"):
        advice, remedy = "a larger ε", set_epsilon(2 * run.epsilon)
    for fault in weight_faults(run):
        text = f"{fault.cause}, so mass may be missing, whatever the effective sample size. Try {advice}."
        yield Finding(fault.kind, "invalid", text, fault.evidence, remedy)


def _no_noise(run: State, probe: _Probe, rng: np.random.Generator) -> Iterator[Finding]:
    problem = run.problem
    other_noise = np.roll(probe.noise, 1, axis=0)
    if differ(probe.outputs, problem.outputs(other_noise, probe.points)).any():
        return
    # Noise may be rare at the posterior alone, as for a count whose rate is near zero.
    anywhere = problem.prior.draw(rng, len(other_noise))
    if differ(problem.outputs(probe.noise, anywhere), problem.outputs(other_noise, anywhere)).any():
        return
    advice = "Add noise to an output, as in y = a + 0.1u."
    # Formulas show that they have no noise, so an ε that was stated for them is meant as a tolerance.
    is_tolerance = isinstance(run.scene.inference.epsilon, float)
    if isinstance(problem.simulator, FunctionSimulator):
        is_tolerance = False
        advice = (
            "Draw its noise from the generator or key that it is given as its second argument, "
            "and from no seed of its own."
        )
    yield Finding(
        Code.NO_NOISE,
        "caution" if is_tolerance else "invalid",
        "The simulator has no noise: every seed gives the same output. So the posterior's width comes from "
        f"ε alone, and says nothing about the uncertainty. {advice}",
        {"pairs_of_seeds": 2 * len(other_noise)},
    )


def _informative_output_left_out(run: State, probe: _Probe) -> Iterator[Finding]:
    """The screening draws from the prior, and can miss an output that moves on a sliver of it."""
    problem = run.problem
    if problem.informative.all():
        return
    moves = differ(probe.outputs, problem.outputs(probe.noise, np.roll(probe.points, 1, axis=0))).any(axis=0)
    if names := list(compress(run.scene.output_names, moves & ~problem.informative)):
        text = (
            f"{listed(map(quote, names))} seemed not to depend on the parameters, and was left out of the "
            "distance. Near the posterior it does, so do not rely on this posterior. "
            "Narrow the prior to where it moves."
        )
        yield Finding(Code.INFORMATIVE_OUTPUT_LEFT_OUT, "invalid", text, {"outputs": names})


def _funnel(run: State, probe: _Probe) -> Iterator[Finding]:
    """Where the noise is large, matches are too rare to be found, though together they may weigh as much."""
    problem = run.problem
    if run.engine == "apart" or run.scene.simulator.distance is not None:
        return
    # Under common random numbers, a smooth simulator's standard deviations differ by the parameters alone.
    points = probe.points[:_FUNNEL_POINTS]
    noise = probe.noise[:_FUNNEL_SEEDS]
    runs = problem.outputs(np.repeat(noise, len(points), axis=0), np.tile(points, (len(noise), 1)))
    with np.errstate(all="ignore"):
        deviations = runs.reshape(len(noise), len(points), -1).std(axis=0) / problem.scales[0]
        low, high = np.quantile(deviations, [0.1, 0.9], axis=0)
        ratios = high / low
    uneven = (ratios > thresholds.FUNNEL_RATIO) & (ratios < thresholds.NOISELESS_RATIO)
    funnels = problem.informative & uneven & (high > (run.epsilon or 0))
    if not funnels.any() or stepwise_parameters(problem).any():
        return
    names = list(compress(run.scene.output_names, funnels))
    ratio = float(ratios[funnels].max())
    yield Finding(
        Code.FUNNEL,
        "invalid",
        f"The noise of {listed(map(quote, names))} differs about {rounded(ratio, 1)}-fold across "
        "the posterior. Matches are rare where it is large, so mass may be missing there, whatever the "
        "effective sample size. Narrow the prior of what sets that noise, or observe more values.",
        {"outputs": names, "ratio": ratio},
    )


def _matched_by_order(run: State) -> Iterator[Finding]:
    names = run.scene.output_names
    if isinstance(run.scene.observed[0], dict) and len(names) > 1 and not run.problem.gives_labels():
        text = (
            "The observed values have labels and the simulator's have none, "
            f"so they are matched in this order: {listed(map(quote, names))}."
        )
        yield Finding(Code.MATCHED_BY_ORDER, "caution", text, {"outputs": list(names)})


def _replicates(run: State) -> Floats:
    """Those draws of the posterior predictive that are finite: (replicates, observed values)."""
    problem = run.problem
    rng = problem.rng("predict", 2)
    thetas = run.posterior.resample(_REPLICATES, rng)
    if problem.scene.inputs:
        replicates = problem.replicates(thetas, rng)
    else:  # the rows are all alike, and share their simulations
        replicates = np.tile(problem.simulate(thetas, np.zeros((1, 0)), rng)[:, 0], len(problem.observed))
    return np.asarray(replicates[np.isfinite(replicates).all(axis=1)])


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
