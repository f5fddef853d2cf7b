"""Whether the model could have made the rows: their residuals, and data sets simulated in their place."""

import numpy as np
from scipy.special import ndtri

from priorpad.core.arrays import Floats
from priorpad.core.fitting.checks.leave_one_out import FEWEST_DRAWS, LeaveOneOut
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.result import Result
from priorpad.core.likelihoods.base import Sites
from priorpad.core.scene import Scene

from .annotations import Heading, Words
from .axes import axis_title, prediction_title, variable_axis
from .description import Axis, Panel, Plot
from .grid import grid_plot
from .marks import Curve, Filled, Mark, Marker, Points, band_outline, joined
from .style import Palette, tint

_MOST_ROWS = 1_500
_DATA_SETS = 30
_LEVELS = 100
# Rows beyond this normal score are drawn at it, as the draws cannot tell how much farther they are.
_FARTHEST = 3.3


def fit_check_plot(result: Result | None, palette: Palette) -> Plot | str:
    """Or the words to show in its place."""
    if result is not None and result.posterior is None:
        return "Add data to see whether the model fits them."
    if result is None or result.posterior is None or result.check is None:
        return "The check comes once the posterior is complete."
    if result.check.left_out is None:
        return (
            f"The check needs {FEWEST_DRAWS} draws or more by HMC. Choose that among the sampler's settings."
        )
    panels = [
        _residuals(result.posterior, result.check.left_out, palette),
        _replicates(result.posterior, palette),
    ]
    return grid_plot(panels, 2, palette, gaps=(0.1, 0))


def _residuals(posterior: Draws, left_out: LeaveOneOut, palette: Palette) -> Panel:
    """A count has a span of chances of its own, within which its place is drawn at random."""
    model = posterior.model
    scene = model.scene
    rng = np.random.default_rng(scene.seed)
    chances = left_out.below + rng.random(len(model.data)) * (left_out.at_most - left_out.below)
    scores = np.clip(ndtri(np.clip(chances, 0, 1)), -_FARTHEST, _FARTHEST)
    if len(scene.features) == 1:
        x = model.data.x[:, 0]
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
    return Panel(x_axis, y_axis, marks, Heading(Words(bold="Each row, left out")))


def _replicates(posterior: Draws, palette: Palette) -> Panel:
    model = posterior.model
    scene = model.scene
    rows = model.data.sample(_MOST_ROWS)
    functions = posterior.functions.subset(_DATA_SETS)
    rng = np.random.default_rng(scene.seed)
    sets = model.likelihood.simulate(
        functions.values(rows.x), Sites(rows.x, rows.size), model.fit_of(functions), rng
    )
    marks = [
        Curve(
            *joined(_staircase(each / rows.size) for each in sets),
            tint(palette.posterior, 0.3),
            1,
            name="simulated",
        ),
        Curve(*joined([_staircase(rows.observed)]), palette.ink, 2.5, name="observed"),
    ]
    heading = Heading(Words(bold="Data sets from the posterior"))
    return Panel(
        _values_axis(scene, rows.observed), Axis("share of rows at or below", (0, 1.02)), marks, heading
    )


def _staircase(values: Floats) -> Floats:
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
