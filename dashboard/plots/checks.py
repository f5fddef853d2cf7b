"""Checks of a fit: trace plots, leave-one-out residuals, simulated data sets, and a rival model."""

from math import ceil

import numpy as np
from scipy.special import ndtri

from priorpad.core.arrays import Floats
from priorpad.core.checks.free_model import FreeComparison
from priorpad.core.checks.leave_one_out import LeaveOneOut
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.residuals import fit_of
from priorpad.core.inference.descent import STEPS_AT_ONCE, Approximation
from priorpad.core.questions.answers import as_stated
from priorpad.core.results.result import Result
from priorpad.core.scene import Scene
from priorpad.core.thresholds import LOO_DRAWS

from .axes import axis_title, output_axis, prediction_title, variable_axis
from .description import Axis, Extent, LegendPlace, Panel, Plot, grid_plot
from .marks import (
    Curve,
    Dash,
    Filled,
    Heading,
    Mark,
    Marker,
    Points,
    ShadedSpan,
    Words,
    band_outline,
    joined,
    legend_swatch,
)
from .rows import all_of_the_rows
from .section import Section
from .style import Palette, tint

_LONGEST = 400
_MOST_ROWS = 1_500
_DATA_SETS = 30
_LEVELS = 100
# Rows beyond this normal score are drawn at it, as the draws cannot tell how much farther they are.
_FARTHEST = 3.3
_DRAWS = 800


def convergence_plot(draws: Draws, palette: Palette) -> Plot:
    """Trace plots of the quantity on which the chains agree least, or without chains the objective."""
    if draws.approximation is not None and draws.history is None:
        return _objective_plot(draws.approximation, palette)
    model = draws.model
    usual = 0 if model.family.identifiable else len(model.probes) // 2
    probe = draws.diagnostics.worst_probe if draws.diagnostics else usual
    chains: list[Mark] = []
    transitions: list[Mark] = []
    if draws.history is not None and draws.history.values:
        values, acceptance, divergent = draws.history
        shown = np.arange(0, len(values), ceil(len(values) / _LONGEST))
        for chain, trace in enumerate(np.array([values[i][:, probe] for i in shown]).T):
            colour = tint(palette.chains[chain % len(palette.chains)], 0.7)
            chains.append(Curve(shown + 1, trace, colour, 1, role="chains"))
        rates = np.array([acceptance[i].mean() for i in shown])
        diverged = np.flatnonzero(np.any(divergent, axis=1)) + 1
        transitions = [
            Curve(shown + 1, rates, palette.posterior, 1.5, name="mean over chains"),
            Points(
                diverged, np.full(len(diverged), 0.05), Marker(palette.prior, 9, "cross"), name="divergence"
            ),
        ]
    quantity, about = model.watched_in_words(probe)
    heading = Heading(Words(f"One line a chain, {about}"))
    panels = [
        Panel(Axis("iteration"), Axis(quantity), chains, heading, extent=Extent(right=0.56)),
        Panel(Axis("iteration"), Axis("acceptance", (0, 1.03)), transitions, extent=Extent(left=0.65)),
    ]
    return Plot(palette, panels, legend=LegendPlace(x=0.64))


def _objective_plot(fitted: Approximation, palette: Palette) -> Plot:
    values = np.array(fitted.objective)
    steps = STEPS_AT_ONCE * np.arange(1, len(values) + 1)
    excess = values - values.min(initial=np.inf) + 1
    # A fit that starts at its best is level, and not a picture of its rounding errors.
    y_axis = Axis("objective − best + 1", (0.8, 10) if excess.max(initial=1) < 10 else None, "log")
    return Plot(palette, [Panel(Axis("step"), y_axis, [Curve(steps, excess, palette.posterior, 2)])])


def fit_check_plot(result: Result | None, palette: Palette) -> Plot | str:
    """LOO-PIT residuals beside a posterior predictive check, or the words to show instead."""
    if result is not None and result.posterior is None:
        return "Add data to see whether the model fits them."
    if result is None or result.posterior is None or not result.checked:
        return "The check comes once the posterior is complete."
    if result.left_out is None:
        return (
            f"The check needs {LOO_DRAWS} draws or more, and neither MAP nor VI. See the sampler's settings."
        )
    panels = [_residuals(result.posterior, result.left_out, palette), _replicates(result.posterior, palette)]
    return grid_plot(panels, 2, palette, gaps=(0.1, 0))


def _residuals(posterior: Draws, left_out: LeaveOneOut, palette: Palette) -> Panel:
    """Each row's LOO-PIT as a normal score. For a count it is a randomised quantile residual."""
    model = posterior.model
    scene = model.scene
    rng = np.random.default_rng(scene.seed)
    chances = left_out.below + rng.random(len(left_out.rows)) * (left_out.at_most - left_out.below)
    scores = np.clip(ndtri(np.clip(chances, 0, 1)), -_FARTHEST, _FARTHEST)
    if len(scene.features) == 1:
        x = left_out.rows.x[:, 0]
        x_axis = variable_axis(scene.inputs[0])
    else:
        x = model.likelihood.expected(np.exp(left_out.centre) if scene.models_logarithm else left_out.centre)
        x_axis = Axis(
            f"predicted {prediction_title(scene)}", scale="log" if scene.models_logarithm else "linear"
        )
    ends = np.array(x_axis.range or (x.min(), x.max()))
    band = band_outline(ends, *np.full((2, 2), ndtri([[0.05], [0.95]])))
    marks: list[Mark] = [
        Filled(*band, tint(palette.posterior, 0.12), palette.posterior, name="90% belong here")
    ]
    shown = rng.permutation(len(x)) < _MOST_ROWS
    sure = shown & ~left_out.doubtful
    marks.append(Points(x[sure], scores[sure], Marker(tint(palette.ink, 0.75), 6), name="row"))
    if (doubtful := shown & left_out.doubtful).any():
        marker = Marker(palette.prior, 9, "open diamond", palette.prior, 1.5)
        marks.append(Points(x[doubtful], scores[doubtful], marker, name="may lie farther out"))
    y_axis = Axis("residual (normal score)", (-3.6, 3.6), zero_line=tint(palette.ink, 0.4))
    return Panel(
        x_axis,
        y_axis,
        marks,
        Heading(Words(bold=f"Each {'row' if left_out.subjects is None else 'subject'}, left out")),
    )


def _replicates(posterior: Draws, palette: Palette) -> Panel:
    """A posterior predictive check: the ECDF of the rows, over those of replicated data sets."""
    model = posterior.model
    scene = model.scene
    rows = model.data.sample(_MOST_ROWS)
    sets = posterior.replicated(rows, _DATA_SETS)
    observed = rows.observed
    if rows.side is not None:  # the rows are completed, as what would censor a new one is not known
        one = posterior.functions.subset(1)
        observed = model.likelihood.imputed(one.at_rows(rows)[0], rows, fit_of(model, one))
    marks = [
        Curve(
            *joined(_ecdf(each / rows.size) for each in sets),
            tint(palette.posterior, 0.3),
            1,
            name="simulated",
        ),
        Curve(
            *joined([_ecdf(observed)]),
            palette.ink,
            2.5,
            name="observed" + ", with draws for the bounds" * (rows.side is not None),
        ),
    ]
    heading = Heading(Words(bold="Data sets from the posterior"))
    return Panel(_values_axis(scene, observed), Axis("share of rows at or below", (0, 1.02)), marks, heading)


def _ecdf(values: Floats) -> Floats:
    """The empirical distribution function, as (points, 2)."""
    steps = min(len(values), _LEVELS)
    levels = np.quantile(values, np.arange(1, steps + 1) / steps - 1e-9, method="inverted_cdf")
    return np.column_stack([np.repeat(levels, 2), np.repeat(np.arange(steps + 1) / steps, 2)[1:-1]])


def _values_axis(scene: Scene, observed: Floats) -> Axis:
    """Around the rows, so that one wild simulation cannot squeeze them."""
    title = (
        f"share of {scene.event}" if scene.predicts_chance else axis_title(scene.quantity, scene.output.unit)
    )
    if scene.output.scale == "log" and scene.link == "identity":
        return Axis(title, (observed.min() / 2, 2 * observed.max()), "log")
    margin = (0.05 if scene.predicts_chance else 0.25) * (float(np.ptp(observed)) or 1.0)
    low = observed.min() - margin
    return Axis(title, (low if scene.link == "identity" else max(low, -margin / 5), observed.max() + margin))


def comparison_plot(result: Result | None, palette: Palette) -> Plot | str:
    """The model's posterior beside the smooth model's, or the words to show instead."""
    comparison = result.comparison if result else None
    if result is None or result.posterior is None or comparison is None:
        return "The comparison with the smooth model comes last."
    panel = _along_the_input if comparison.places.shape[1] == 1 else _at_the_rows
    return Plot(palette, [panel(result.posterior, comparison, palette)])


def _along_the_input(posterior: Draws, comparison: FreeComparison, palette: Palette) -> Panel:
    scene = posterior.model.scene
    x = comparison.places[:, 0]
    marks: list[Mark] = []
    fits: list[tuple[str, Draws, str, Dash]] = [
        ("smooth model", comparison.free, palette.prior, "dash"),
        (comparison.name, posterior, palette.posterior, "solid"),
    ]
    for name, draws, colour, dash in fits:
        low, median, high = np.quantile(as_stated(draws, x[:, None], _DRAWS), [0.05, 0.5, 0.95], axis=0)
        marks.append(Filled(*band_outline(x, low, high), tint(colour, 0.15), colour, layer=name))
        marks.append(Curve(x, median, colour, 2.5, dash, name=f"{name}, with its 90% band", layer=name))
    marks += all_of_the_rows(Section.of(posterior.model), palette)
    wash = tint(palette.value, 0.1)
    spans = [ShadedSpan(each.min(), each.max(), wash, palette.value, "dot") for each in comparison.stretches]
    if spans:
        marks.append(legend_swatch("where they part", tint(palette.value, 0.25)))
    return Panel(variable_axis(scene.inputs[0]), output_axis(scene), marks, shapes=spans)


def _at_the_rows(posterior: Draws, comparison: FreeComparison, palette: Palette) -> Panel:
    """On the plane of two inputs, and with more as one prediction against the other."""
    scene = posterior.model.scene
    x, y = comparison.places.T[:2]
    if scene.sketchable:
        x_axis, y_axis = map(variable_axis, scene.inputs)
    else:
        x, y = (
            as_stated(each, comparison.places, _DRAWS).mean(axis=0) for each in (posterior, comparison.free)
        )
        models = comparison.name, "smooth model"
        x_axis, y_axis = (Axis(f"{prediction_title(scene)}, by the {who}") for who in models)
    parted = comparison.parted
    marks = [
        Points(x[~parted], y[~parted], Marker(tint(palette.ink, 0.5), 6), name="rows where they agree"),
        Points(x[parted], y[parted], Marker(palette.value, 10, "diamond"), name="rows where they part"),
    ]
    return Panel(x_axis, y_axis, marks)
