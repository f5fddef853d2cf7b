"""Checks of a finished run that take simulations of their own. A large ESS shows none of these faults."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Mask
from ..errors import listed, quote
from ..wording import rounded
from .handover import stepwise_parameters, weights_fault
from .outputs import differ
from .predictive_check import with_predictive_check
from .result import SimulatorResult
from .simulators import FunctionSimulator

_FUNNEL_POINTS = 64
_FUNNEL_SEEDS = 4
_FUNNEL_RATIO = 30  # of the noise's 90% quantile over the posterior to its 10% quantile
_NOISELESS_RATIO = 1e9  # the lower one is then 0 or rounding, as for an output that is cut off


def with_checks(run: SimulatorResult) -> SimulatorResult:
    """The run, with the doubts and notes that simulating from its posterior gives rise to."""
    if not len(run.posterior):
        return run
    problem = run.problem
    rng = problem.rng("pilot", 6)
    near = problem.prior.scaling.to_scaled(run.posterior.resample(problem.glance, rng))
    noise = problem.simulator.draw_noise(rng, (problem.glance, 1))
    simulated = problem.outputs(noise, near)
    noisy = differ(simulated, problem.outputs(np.roll(noise, 1, axis=0), near)).any(axis=0)
    is_function = isinstance(problem.simulator, FunctionSimulator)
    doubts = _unsound_weights(run)
    notes = _matched_by_order(run)
    if not noisy.any() and _never_noisy(run, noise, rng):
        # Formulas show that they have no noise, and an ε that was chosen for them is meant as a tolerance.
        if not is_function and isinstance(run.scene.inference.epsilon, float):
            notes.append(_no_noise(run))
        else:
            doubts.append(_no_noise(run))
    if is_function and not problem.heeded.all():
        moving = differ(simulated, problem.outputs(noise, np.roll(near, 1, axis=0))).any(axis=0)
        doubts += _wrongly_left_out(run, np.asarray(moving))
    if is_function or problem.survey.leads.size:
        doubts += _never_reached(run, simulated)
    doubts += _funnel(run, near[:_FUNNEL_POINTS], noise[:_FUNNEL_SEEDS])
    return with_predictive_check(replace(run, doubts=(*run.doubts, *doubts), notes=(*run.notes, *notes)))


def _unsound_weights(run: SimulatorResult) -> list[str]:
    inference = run.scene.inference
    if not inference.is_sound or (fault := weights_fault(run)) is None:
        return []
    remedy = "a larger ε" if run.engine in ("smc", "apart") else "the method smc"
    return [f"{fault}, so mass may be missing, whatever the effective sample size. Try {remedy}."]


def _funnel(run: SimulatorResult, points: Floats, noise: Floats) -> list[str]:
    """Where the noise is large, matches are too rare to be found, though together they may weigh as much."""
    problem = run.problem
    if run.engine == "apart" or run.scene.simulator.distance is not None:
        return []
    # Under the same seeds a smooth simulator's spreads differ by the parameters alone.
    runs = problem.outputs(np.repeat(noise, len(points), axis=0), np.tile(points, (len(noise), 1)))
    with np.errstate(all="ignore"):
        spreads = runs.reshape(len(noise), len(points), -1).std(axis=0) / problem.scales[0]
        low, high = np.quantile(spreads, [0.1, 0.9], axis=0)
        ratios = high / low
    uneven = (ratios > _FUNNEL_RATIO) & (ratios < _NOISELESS_RATIO)
    funnels = problem.heeded & uneven & (high > (run.epsilon or 0))
    if not funnels.any() or stepwise_parameters(problem).any():
        return []
    return [
        f"The noise of {_names(run, funnels)} differs about {rounded(ratios[funnels].max(), 1)}-fold across "
        "the posterior. Matches are rare where it is large, so mass may be missing there, whatever the "
        "effective sample size. Narrow the prior of what sets that noise, or observe more values."
    ]


def _never_noisy(run: SimulatorResult, noise: Floats, rng: np.random.Generator) -> bool:
    """Noise may also be rare at the posterior, as for a count whose rate is near zero."""
    problem = run.problem
    anywhere = problem.prior.draw(rng, len(noise))
    one = problem.outputs(noise, anywhere)
    other = problem.outputs(np.roll(noise, 1, axis=0), anywhere)
    return not differ(one, other).any()


def _no_noise(run: SimulatorResult) -> str:
    remedy = "Add noise to an output, as in y = a + 0.1u."
    if isinstance(run.problem.simulator, FunctionSimulator):
        remedy = (
            "Draw its noise from the generator or key that it is given as its second argument, "
            "and from no seed of its own."
        )
    return (
        "The simulator has no noise: every seed gives the same output. So the posterior's width comes from "
        f"ε alone, and says nothing about the uncertainty. {remedy}"
    )


def _wrongly_left_out(run: SimulatorResult, moving: Mask) -> list[str]:
    names = _names(run, moving & ~run.problem.heeded)
    if not names:
        return []
    return [
        f"{names} seemed not to depend on the parameters, and was left out of the distance. Near the "
        "posterior it does, so do not rely on this posterior. Narrow the prior to where it moves."
    ]


def _never_reached(run: SimulatorResult, simulated: Floats) -> list[str]:
    """An output that stays at one value, which is not the observed one."""
    if run.scene.simulator.distance is not None or run.scene.names:
        return []
    observed = run.problem.observed
    median = np.median(simulated, axis=0)
    constant = np.mean(simulated == median, axis=0) > 0.98
    off_target = np.any(np.abs(observed - median) > 1e-6 * np.abs(observed), axis=0)
    ever_matched = np.isclose(simulated[:, None], observed).any(axis=(0, 1))
    names = _names(run, constant & off_target & ~ever_matched)
    if not names:
        return []
    return [
        f"Simulated from this posterior, {names} stays at one value, and that is not the observed one. So do "
        "not rely on it. Narrow the prior to where that output moves, lower ε, or leave the output out."
    ]


def _matched_by_order(run: SimulatorResult) -> list[str]:
    scene = run.scene
    if not isinstance(scene.observed[0], dict) or len(scene.output_names) < 2 or run.problem.gives_labels():
        return []
    return [
        "The observed values have labels and the simulator's have none, so they are matched in this order: "
        f"{listed(map(quote, scene.output_names))}."
    ]


def _names(run: SimulatorResult, chosen: Mask) -> str:
    return listed(quote(name) for name, wanted in zip(run.scene.output_names, chosen, strict=True) if wanted)
