"""What the location-scale likelihoods of a measurement share:

    y = f + σ·ε,   or on a log axis   log y = log f + σ·ε

ε is normal or Student-t. Where σ is heteroscedastic, its logarithm is a sum of gentle steps along each input,
which are evenly spaced on its warped axis. A censored row has the chance of its side of the bound.
"""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import betaln, log_ndtr, ndtr, ndtri, ndtri_exp, stdtrit

from ..arrays import Floats
from ..errors import InputError
from ..scene import Rows, Scene
from ..warp import NO_WARP, Warp
from .base import PREDICTIVE_DRAWS, Fit, Likelihood, Rival, Sites
from .noise_prior import USUAL, NoisePrior, noise_prior
from .tails import log_below

_OUTLIERS = "a few rows lie far from the rest"
_STEPS = 10  # shared among the inputs, of which each has at least one
_MOST_EXPONENT = 100


@dataclass(frozen=True)
class LocationScaleLikelihood(Likelihood):
    prior: NoisePrior = field(default=USUAL, compare=False, kw_only=True)
    warp: Warp = field(default=NO_WARP, compare=False, kw_only=True)  # whatever the model's own

    name = "regression"
    keys = frozenset({"noise", "event", "censored"})

    def given(self, scene: Scene, rows: Rows) -> Likelihood:
        warp = NO_WARP if scene.output.noise_prior == "range" else Warp.fitted(scene, rows)
        return replace(self, prior=noise_prior(scene, rows, warp), warp=warp)

    @abstractmethod
    def noise_levels(self, at: Sites | Rows, fit: Fit, draws: int, rng: np.random.Generator) -> Floats:
        """The residual scale σ.

        Args:
            at: Where the observations are made.
            fit: Its draws are recycled, if they are too few.
            draws: How many are wanted.
            rng: For a σ that was marginalised out.

        Returns:
            Shape (draws, points), or (draws, 1) if it is homoscedastic.
        """

    def degrees_of_freedom(self, fit: Fit, draws: int) -> Floats | None:
        """Student's degrees of freedom for ε, as (draws, 1). None where it is normal."""
        return None

    def usual_range(self, scene: Scene, rows: Rows) -> tuple[float, float] | None:
        if scene.output.noise is not None and scene.output.noise_varies:
            raise InputError("output.noise: noise that varies is inferred, so leave its level out.")
        if scene.output.event and scene.output.censored:
            raise InputError("output.censored: it says the opposite of `event`, so give only one of them.")
        return None if len(rows) else (-1, 1)

    def rivals(self, scene: Scene, rows: Rows) -> list[Rival]:
        output = scene.output

        def trend(fit: Fit) -> str:
            return trend_in_words(scene, self.warp, rows.x, fit.own[0, 2:])

        found = []
        if (logarithmic := _on_a_log_axis(scene, rows)) is not None:
            found.append(Rival(logarithmic, lambda fit: f"the scatter grows with {scene.output_name} itself"))
        varying = {"noise_varies": True} | ({} if output.noise is None else {"noise": None})
        if not output.heavy_tails:
            found.append(Rival({"heavy_tails": True}, lambda fit: _OUTLIERS))
        if not output.noise_varies:
            found.append(Rival(varying, trend))
        if not self.switches:
            found.append(Rival(varying | {"heavy_tails": True}, lambda fit: f"{trend(fit)}, and {_OUTLIERS}"))
        if output.noise is not None:
            found.insert(0, Rival({"noise": None}, lambda fit: "the stated noise is not that of the rows"))
        return found

    def log_density(self, values: Floats, rows: Rows, fit: Fit) -> Floats:
        residuals, levels = self._standardised(values, rows, fit)
        squares = residuals**2
        if (freedom := self.degrees_of_freedom(fit, len(values))) is None:
            standard = -(squares + np.log(2 * np.pi)) / 2
        else:
            constant = betaln(0.5, freedom / 2) + np.log(freedom) / 2
            standard = -(freedom + 1) / 2 * np.log1p(squares / freedom) - constant
        stretch = np.log(rows.y) if fit.scene.models_logarithm else 0
        found = np.asarray(standard - np.log(levels) - stretch)
        if rows.side is not None:
            found[:, ~rows.is_exact] = log_below(np, -(rows.side * residuals)[:, ~rows.is_exact], freedom)
        return found

    def _standardised(self, values: Floats, rows: Rows, fit: Fit) -> tuple[Floats, Floats]:
        """The residuals (draws, rows) in units of σ, and σ."""
        log_transformed = fit.scene.output_scaling.log_transformed
        levels = self.noise_levels(rows, fit, len(values), np.random.default_rng(fit.scene.seed))
        return (log_transformed(rows.y) - log_transformed(values)) / levels, levels

    def imputed(self, values: Floats, rows: Rows, fit: Fit) -> Floats:
        """As if the noise were normal."""
        if rows.side is None:
            return rows.y
        [residuals], [levels] = self._standardised(values[None], rows, fit)
        shares = -np.random.default_rng(0).exponential(size=len(rows))
        drawn = -rows.side * ndtri_exp(log_ndtr(-rows.side * residuals) + shares)
        return np.where(rows.is_exact, rows.y, _with_noise(values, levels * drawn, fit.scene))

    def leverages(self, values: Floats, rows: Rows, fit: Fit) -> Floats:
        """With normal noise: the function's variance at the row, as a share of the noise's."""
        if self.degrees_of_freedom(fit, 1) is not None:
            return super().leverages(values, rows, fit)
        levels = self.noise_levels(rows, fit, len(values), np.random.default_rng(fit.scene.seed))
        variances = fit.scene.output_scaling.log_transformed(values).var(axis=0)
        return np.where(rows.is_exact, variances / np.mean(levels**2, axis=0), -np.inf)

    def simulate(self, values: Floats, at: Sites, fit: Fit, rng: np.random.Generator) -> Floats:
        levels = self.noise_levels(at, fit, len(values), rng)
        freedom = self.degrees_of_freedom(fit, len(values))
        errors = (
            rng.standard_normal(values.shape) if freedom is None else rng.standard_t(freedom, values.shape)
        )
        return _with_noise(values, levels * errors, fit.scene)

    def chances_below(self, values: Floats, rows: Rows, fit: Fit, repeats: int) -> tuple[Floats, Floats]:
        """A censored row may lie anywhere on its side."""
        if self.degrees_of_freedom(fit, 1) is not None:  # Student's takes longer than simulating does
            chances = super().chances_below(values, rows, fit, repeats)[0]
        else:
            chances = ndtr(self._standardised(values, rows, fit)[0])
        if rows.side is None:
            return chances, chances
        return np.where(rows.side < 0, 0, chances), np.where(rows.side > 0, 1, chances)

    def predictive(self, values: Floats, at: Sites, fit: Fit, levels: list[float]) -> Floats:
        rng = np.random.default_rng(0)
        sizes = self.noise_levels(at, fit, PREDICTIVE_DRAWS, rng)
        freedom = self.degrees_of_freedom(fit, PREDICTIVE_DRAWS)
        # The same evenly spread noise at every point, so that the band is smooth.
        shares = (rng.permutation(PREDICTIVE_DRAWS)[:, None] + 0.5) / PREDICTIVE_DRAWS
        errors = ndtri(shares) if freedom is None else stdtrit(freedom, shares)
        new = _with_noise(recycled(values, PREDICTIVE_DRAWS), sizes * errors, fit.scene)
        return np.asarray(np.quantile(new, levels, axis=0))

    def dispersions(self, means: Floats, at: Sites, fit: Fit, rng: np.random.Generator) -> Floats:
        """Under heavy tails it is the inverse of a row's Fisher information."""
        freedom = self.degrees_of_freedom(fit, len(means))
        share = 1 if freedom is None else (freedom + 1) / (freedom + 3)
        return np.asarray(self.noise_levels(at, fit, len(means), rng) ** 2 / share)

    def metrics(self, predicted: Floats, rows: Rows) -> dict[str, float | None]:
        misses = predicted - rows.y
        squares = (misses if rows.side is None else misses * (rows.side * misses <= 0)) ** 2
        explained = 1 - float(squares.mean() / np.var(rows.y)) if np.var(rows.y) > 0 else None
        return {"rmse": float(squares.mean()) ** 0.5, "mae": float(np.sqrt(squares).mean()), "r2": explained}


def usual_noise(scene: Scene, rows: Rows) -> float | None:
    """The noise that is stated, or the median of the rows' known errors."""
    if scene.output.error_column is None or rows.error is None or not len(rows):
        return scene.output.noise_level
    return float(np.median(rows.error))


def recycled(draws: Floats, count: int) -> Floats:
    """`count` rows of an array: from the first again, where it has too few."""
    return draws[np.arange(count) % len(draws)]


def _with_noise(values: Floats, noise: Floats, scene: Scene) -> Floats:
    if scene.models_logarithm:
        return np.asarray(values * np.exp(np.clip(noise, -_MOST_EXPONENT, _MOST_EXPONENT)))
    return np.asarray(values + noise)


def _on_a_log_axis(scene: Scene, rows: Rows) -> dict[str, Any] | None:
    """The changes that put the output on one, where the scene can have it."""
    output = scene.output
    stated = [value for belief in scene.beliefs for value in (belief.low, belief.high, belief.value)]
    curves = [belief.curve or belief.guide_curve for belief in scene.beliefs if belief.value is None]
    stated += [height for curve in curves for _, height in curve or ()]
    lowest = min([rows.y.min(), *(value for value in stated if value is not None)])
    possible = scene.model.coordinates in ("scaled", "uncentred")
    if output.scale == "log" or not possible or lowest <= 0:
        return None
    changes: dict[str, Any] = {"scale": "log"}
    low, high = scene.output_range
    if not lowest / 10 < low < high:
        changes["range"] = [float(f"{lowest / 1.5:.1g}"), max(high, float(rows.y.max()))]
    # A level in the output's units means nothing there, and the axis may do what varying noise did.
    return changes | {key: None for key in ("noise", "noise_varies") if getattr(output, key)}


def basis_size(features: int) -> int:
    return features * max(1, _STEPS // features)


def knots_and_width(features: int) -> tuple[Floats, float]:
    """Where the steps stand on each input, and how gradual they are, on its warped axis."""
    each = basis_size(features) // features
    return (2 * np.arange(each) + 1) / each - 1, 1.4 / each


def log_scale_basis(scene: Scene, warp: Warp, x: Floats) -> Floats:
    """The tanh steps of which a heteroscedastic log σ(x) is a weighted sum.

    Args:
        scene: Gives the inputs' ranges.
        warp: Of the axes on which the steps are even.
        x: In the user's units, (points, features).

    Returns:
        Shape (points, steps). Under standard normal weights their sum has a variance of at most 1.
    """
    knots, width = knots_and_width(x.shape[1])
    steps = np.tanh((warp.forward(scene.input_scaling.to_scaled(x))[:, :, None] - knots) / width)
    count = basis_size(x.shape[1])
    return np.asarray(steps.reshape(len(x), count) / np.sqrt(count))


def trend_in_words(scene: Scene, warp: Warp, x: Floats, heights: Floats) -> str:
    """Such as "the scatter grows with income", for the input that matters most over the rows `x`."""
    parts = (log_scale_basis(scene, warp, x) * heights).reshape(*x.shape, -1).sum(axis=2)
    feature = int(parts.std(axis=0).argmax())
    axis = [each for each in scene.inputs for _ in each.features][feature]
    if axis.categories is not None:
        return f"the scatter differs by {axis.name}"
    along = parts[np.argsort(x[:, feature]), feature]
    rise = np.max(along - np.minimum.accumulate(along))
    fall = np.max(np.maximum.accumulate(along) - along)
    verb = "grows" if fall < rise / 4 else "shrinks" if rise < fall / 4 else "changes"
    return f"the scatter {verb} with {axis.name}"
