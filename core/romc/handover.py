"""When ROMC cannot serve a simulator, so that sequential Monte Carlo goes on in its place."""

import numpy as np

from ..arrays import Floats
from ..errors import listed, quote
from .outputs import differ
from .problem import Problem
from .state import State

# With more, a population finds the posterior too slowly to be the better way.
MOST_PARAMETERS = 10
_NUDGE = 1e-5  # of the prior's breadth, as in the optimiser's finite differences
_PROBES = 48  # for all parameters together
_MOST_WEIGHT_OUTSIDE = 0.1
_LITTLE_WEIGHT_OUTSIDE = 0.04  # of boxes, whose corners leave room for a slight bend
_FEWEST_JUDGED = 64  # accepted seeds
_LEAST_YIELD = 0.08  # effective samples for each accepted seed
_PARETO_K = 0.7
_TELLING_WEIGHT = 0.01


def may_hand_over(problem: Problem) -> bool:
    """Not where the scene asks for ROMC's own parts, or its number of seeds."""
    inference = problem.scene.inference
    own_parts = inference.seeds or inference.optimiser or inference.region or inference.surrogate
    return inference.method == "romc" and not own_parts and problem.prior.size <= MOST_PARAMETERS


def nothing_to_optimise(problem: Problem) -> str | None:
    """The reason, if the outputs follow some parameter in steps alone. It runs the simulator."""
    names = problem.scene.parameter_names
    if (whole := problem.prior.scaling.whole) is not None:
        return f"{_named(names, whole)} takes whole numbers only, so there is nothing to optimise"
    if not may_hand_over(problem) or not (stepwise := stepwise_parameters(problem)).any():
        return None
    return (
        f"The outputs have no slope in {_named(names, stepwise)}, as with whole-number draws, "
        "so there is nothing to optimise"
    )


def weights_fault(run: State, most_outside: float = _MOST_WEIGHT_OUTSIDE) -> str | None:
    """Why the ESS of a run's weights is not to be believed, if it is not."""
    if not run.total_weight > 0:
        return None
    outside = sum(group.weight_outside for group in run.groups) / run.total_weight
    if run.accepted >= _FEWEST_JUDGED and outside > most_outside:
        return f"The seeds' regions bend away from their {'boxes' if run.shape == 'box' else 'ellipsoids'}"
    if (pareto_k := tail_index(run.posterior.weights)) > _PARETO_K:
        return f"A few samples have most of the weight (Pareto k = {pareto_k:.2f})"
    return None


def misfit_of_regions(run: State) -> str | None:
    """A first sign of a `weights_fault`, or weights so uneven that more seeds would hardly help."""
    uneven = run.accepted >= _FEWEST_JUDGED and 0 < run.ess < _LEAST_YIELD * run.accepted
    fault = weights_fault(run, _LITTLE_WEIGHT_OUTSIDE if run.shape == "box" else _MOST_WEIGHT_OUTSIDE)
    return fault or ("The seeds' regions differ too much in weight" if uneven else None)


def tail_index(weights: Floats) -> float:
    """Pareto's k of normalised weights (Vehtari and others 2024). Over 0.7, their mean has no useful error.

    It is 0 where no one weight counts. The fit heeds no scale, and would find a tail in their rounding.
    """
    if len(weights) < 100 or weights.max() < max(_TELLING_WEIGHT, 10 / len(weights)):
        return 0.0
    from arviz_stats.base import array_stats  # slow to load

    # It refuses a tail of equal values, and negates the logarithms itself.
    parted = np.log(weights) + np.linspace(0, 1e-6, len(weights))
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(array_stats.psislw(-parted)[1], posinf=9.99))


def stepwise_parameters(problem: Problem) -> Floats:
    """For each parameter: of the pairs of its values that give different outputs, most have no slope."""
    prior = problem.prior
    size = prior.size
    pairs = max(8, _PROBES // size) * size
    rng = problem.rng("pilot", 8)
    varied = np.resize(np.eye(size, dtype=bool), (pairs, size))
    here = prior.draw(rng, pairs)
    ends = np.stack([here, np.where(varied, prior.draw(rng, pairs), here)])
    points = np.concatenate([*ends, *(ends - _NUDGE * prior.breadth * np.sign(ends) * varied)])
    noise = np.tile(problem.simulator.draw_noise(rng, (pairs, len(problem.observed))), (4, 1, 1))
    at_ends, nudged = problem.outputs(noise, points).reshape(2, 2, pairs, -1)
    moves = differ(*at_ends).any(axis=-1) & np.isfinite(at_ends).all(axis=(0, 2))
    slopes = differ(at_ends, nudged).any(axis=(0, 2))
    return np.asarray((moves & ~slopes) @ varied.astype(int) > moves @ varied.astype(int) / 2)


def _named(names: tuple[str, ...], chosen: Floats) -> str:
    return listed(quote(name) for name, wanted in zip(names, chosen, strict=True) if wanted)
