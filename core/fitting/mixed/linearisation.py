"""A model with subjects as a linear one about some position, and the Gaussian fit that follows from it.

A position is the model's own, and then the weights of its `Pooling`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...models.family import ScalePrior
from ...models.kinds import KINDS
from ...models.smooth.selection import usual_basis
from ...models.smooth.variational import Approximation, Observations, approximate
from ...space import Units
from ...subjects.absorption import SubjectDesign
from ...subjects.pooling import moved
from ..model import Model

_DELTA = 1e-6
_SETTLED = 0.3  # nats
_STRIDES = 0.5 ** np.arange(6)


class Near(NamedTuple):
    """Where the posterior lies."""

    position: Floats
    centre: Floats  # (rows,): the mean of f for each row's own subjects, in the model's units
    spread: Floats  # (rows,)


class Linearisation(NamedTuple):
    """f ≈ offset + design · coefficients + the shifts times their slopes. A network is left out of it."""

    design: Floats  # (rows, coefficients)
    prior: ScalePrior
    subjects: SubjectDesign
    offset: Floats | float
    shifts: Floats  # (effects, rows): those that it is taken about, where they move parameters
    parameters: Floats
    by_parameters: Floats  # (parameters, rows): the slopes of f, by a shift of each


def observations(model: Model) -> Observations:
    """Its rows, in its own units."""
    scene, rows, output = model.scene, model.data, model.units.output
    scaled = Observations.of(model.likelihood, scene, rows)
    return replace(
        scaled,
        constants=model.likelihood.constants(scene, output, len(rows)),
        targets=model.likelihood.targets(rows, scene, output).T,
        starts=model.units.from_scaled_output(scaled.starts),
    )


def covariates(model: Model) -> Floats:
    """What each shift adds to f at each row, as (effects, rows) in the model's units."""
    assert model.pooling is not None
    return model.units.output_stretch * model.pooling.covariates(model.units.ranges.to_scaled(model.data.x))


def linearised(model: Model, position: Floats) -> Linearisation:
    pooling, rows = model.pooling, model.data
    assert pooling is not None and rows.subjects is not None
    slopes = covariates(model)
    if not model.family.priors:
        basis = model.family.basis
        # A centring needs one coefficient, so a network lends it a weight that the rows say nothing of.
        design = basis.design(model.units.inputs.to_scaled(rows.x)) if basis else np.zeros((len(rows), 1))
        prior = basis.prior if basis else ScalePrior.standard(1)
        subjects = SubjectDesign(pooling, rows.subjects, slopes)
        return Linearisation(design, prior, subjects, 0.0, 0 * slopes, np.zeros(0), slopes[:0])
    size = model.family.size
    here = model.functions(position[None])
    shifts = pooling.shifts(here.of_subjects, rows.subjects)
    own = pooling.parameters(np, here.parameters, shifts)
    value, *gradient = np.nan_to_num(here.pointwise(own, rows.x)[0], posinf=0, neginf=0)
    nudged = pooling.parameters(np, model.functions(position[None] + _DELTA).parameters, shifts)
    design = (gradient * (nudged - own)[0] / _DELTA).T
    by_parameters = np.zeros((size, len(rows)))
    for place, effect in enumerate(pooling.effects):
        for index in effect.parameters:
            rate = (moved(np, effect.link, own[0, index], _DELTA) - own[0, index]) / _DELTA
            by_parameters[index] = gradient[index] * (1 if effect.link == "identity" else rate)
            slopes[place] += by_parameters[index]
        shifts[0, place] *= bool(effect.parameters)
    offset = value - design @ position[:size] - np.sum(slopes * shifts[0], axis=0)
    subjects = SubjectDesign(pooling, rows.subjects, slopes)
    return Linearisation(
        design, ScalePrior.standard(size), subjects, offset, shifts[0], here.parameters[0], by_parameters
    )


def approximated(model: Model, start: Floats, rounds: int) -> tuple[Near, float]:
    """A Gaussian fit without beliefs, and its log marginal likelihood up to the misfit's constant.

    Args:
        model: One with subjects.
        start: The model's own position. A formula goes on from it by Gauss and Newton's steps.
        rounds: The most of those.
    """
    assert model.pooling is not None
    observed = observations(model)
    position = np.append(start, np.zeros(model.pooling.size))
    own_count = model.architecture.size - model.family.size
    evidence = -np.inf
    for _ in range(rounds):
        linear = linearised(model, position)
        if not (model.family.priors or model.family.basis):  # the smooth model stands in for a network
            scene = model.scene.model_copy(update={"model": KINDS["smooth"]()})
            basis = usual_basis(scene, units := Units.of(scene, model.data), model.data)
            design = model.units.output_stretch * basis.design(units.inputs.to_scaled(model.data.x))
            linear = linear._replace(
                design=design, prior=basis.prior, offset=model.units.from_scaled_output(np.zeros(1))
            )
        found = approximate(linear.design, linear.prior, observed, own_count, linear.subjects, linear.offset)
        before, evidence = evidence, float(found.scores.sum())
        if not model.family.priors:
            weights = (
                linear.prior.weights(found.mean, found.hyper)
                if model.family.basis
                else start[: model.family.size]
            )
            return Near(
                np.concatenate([weights, found.own, found.subjects]), found.centre, found.spread
            ), evidence
        position, centre = _stepped(model, observed, position, found)
        if abs(evidence - before) < _SETTLED:
            break
    return Near(position, centre, found.spread), evidence


def _stepped(
    model: Model, observed: Observations, position: Floats, found: Approximation
) -> tuple[Floats, Floats]:
    """The best position on the way to a linearisation's fit, and f there. Its scales are taken whole."""
    assert model.pooling is not None
    goal = np.concatenate([found.mean, found.own, found.subjects])
    scales = slice(model.family.size, model.architecture.size + model.pooling.hyper_count)
    tried = position + _STRIDES[:, None] * (goal - position)
    tried[:, scales] = goal[scales]
    functions = model.functions(tried)
    values = model.units.output.to_scaled(functions.at_rows(model.data))
    misfits = [
        model.likelihood.misfit(np, f, observed.targets, found.own, observed.constants) for f in values
    ]
    costs = np.nan_to_num(np.sum(misfits, axis=1) + np.sum(tried**2, axis=1) / 2, nan=np.inf)
    best = int(np.argmin(costs))
    return tried[best], np.nan_to_num(values[best])


def near_draws(model: Model, positions: Floats) -> Near:
    """From draws (count, size)."""
    functions = model.functions(positions).subset(max(8, min(64, 4_000_000 // len(model.data))))
    values = np.nan_to_num(model.units.output.to_scaled(functions.at_rows(model.data)))
    return Near(positions.mean(axis=0), values.mean(axis=0), values.std(axis=0))
