"""A measurement with heteroscedastic noise, Student-t noise (robust regression), known errors or censoring.

    σ(x) = least + usual · exp(g(z₀) + steps(x)·z)
    ε ~ Student(ν),   log(ν − 1) = log 4 + z₁

Above 0, g = 1.5·z₀. Below, it is asinh(1.5·z₀), a short tail that keeps the chains out of a funnel where the
curve can run through its rows. Where `noise_prior` finds that it cannot, the tail is long: 1.5·z₀ − z₀².

The own parameters are z₀, z₁ and the steps' heights z. One that the scene does not use keeps its prior.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np

from ..arrays import Floats
from ..scene import Rows, Scaling, Scene
from ..space import Units
from ..warp import ClosedForm, warped
from . import tails
from .base import STAN_VALUES, Fit, Likelihood, Pool, Sites, StanCode, observed, spread_of, standard_normal
from .counts import stirling_remainder
from .measurement import (
    LocationScaleLikelihood,
    basis_size,
    knots_and_width,
    log_scale_basis,
    recycled,
    usual_noise,
)
from .noise_prior import USUAL

_NOISE_SD = 1.5
# As multiples of the prior's scale. Without a least, rows with equal values would draw the noise to zero.
_USUAL_NOISE = 2.0
_LEAST_NOISE = 0.02
_USUAL_FREEDOM = 4.0


@dataclass(frozen=True)
class HeteroscedasticStudentT(LocationScaleLikelihood):
    """With neither switch it is the Gaussian, with σ sampled and not marginalised out."""

    heteroscedastic: bool = False
    heavy_tails: bool = False
    known_errors: bool = False
    censored: bool = False

    def given(self, scene: Scene, rows: Rows) -> Likelihood:
        output = scene.output
        censored = rows.side is not None or output.ending_column is not None
        suited = replace(self, known_errors=output.error_column is not None, censored=censored)
        return LocationScaleLikelihood.given(suited, scene, rows)

    @property
    def switches(self) -> frozenset[str]:
        wanted = {"noise_varies": self.heteroscedastic, "heavy_tails": self.heavy_tails}
        return frozenset(key for key, on in wanted.items() if on)

    @property
    def words(self) -> str:
        noise = "Student-t noise" if self.heavy_tails else "Gaussian noise"
        noise += (
            " that varies smoothly" * self.heteroscedastic + " of their own known sizes" * self.known_errors
        )
        return noise + ", and as censored where only a bound is known" * self.censored

    @property
    def columns(self) -> dict[str, tuple[str, str]]:
        errors = {"errors": ("None", "each row's standard error")}
        sides = {"sides": ("0", "-1 where a row lies below its y, 1 where above, and otherwise 0")}
        return (errors if self.known_errors else {}) | (sides if self.censored else {})

    def own_count(self, features: int) -> int:
        return 2 + self.heteroscedastic * basis_size(features)

    def constants(self, scene: Scene, output: Scaling, rows: int) -> dict[str, Any]:
        half_width = output.half_width[0]
        return {
            "noise": (scene.output.noise_level or 0) / half_width,  # 0 where it is inferred
            "noise_sizes": self._sizes(scene) / half_width,
            "long_tail": self.prior.is_scale_free,
        }

    def _sizes(self, scene: Scene) -> Floats:
        """The least noise and the usual one, along the output's axis."""
        scale = self.prior.scale
        sizes = (
            [scale, _USUAL_NOISE * USUAL.scale]
            if self.prior.is_scale_free
            else [_LEAST_NOISE * scale, _USUAL_NOISE * scale]
        )
        return np.asarray(scene.output_scaling.half_width[0] * np.array(sizes))

    def targets(self, rows: Rows, scene: Scene, output: Scaling) -> Floats:
        steps = [log_scale_basis(scene, self.warp, rows.x)] if self.heteroscedastic else []
        errors = [_or_zeros(rows.error, rows) / output.half_width[0]] if self.known_errors else []
        sides = [_or_zeros(rows.side, rows)] if self.censored else []
        return np.column_stack([output.to_scaled(rows.y), *steps, *errors, *sides])

    def misfit(self, xp: ModuleType, f: Any, targets: Any, own: Any, constants: Mapping[str, Any]) -> Any:
        variation = own[2:] @ targets[1 : len(own) - 1] if self.heteroscedastic else 0.0
        inferred = _level(xp, constants["noise_sizes"], constants["long_tail"], own[0], variation)
        stated = targets[1] if self.known_errors else constants["noise"]
        level = xp.where(stated > 0, stated, inferred)
        standard = (f - targets[0]) / level
        freedom = _freedom(xp, own[1]) if self.heavy_tails else None
        exact = xp.log(level) + (standard**2 / 2 if freedom is None else _t_misfit(xp, standard, freedom))
        if not self.censored:
            return exact
        return xp.where(targets[-1] == 0, exact, -tails.log_below(xp, targets[-1] * standard, freedom))

    @property
    def condenses(self) -> bool:
        return not (self.heavy_tails or self.known_errors or self.censored)

    def condensed(self, pool: Pool, rows: Rows, scene: Scene, units: Units) -> Floats:
        """Two rows at each place, with the mean and the variance of those that they stand for."""
        y = units.output.to_scaled(rows.y)
        places, sizes, sums = pool(np.ones(len(y)), np.column_stack([y, y**2]))
        means, squares = sums.T / sizes
        spreads = np.sqrt(np.maximum(squares - means**2, 0))
        steps = (
            [log_scale_basis(scene, self.warp, units.inputs.to_user(places))] if self.heteroscedastic else []
        )
        return np.concatenate(
            [np.column_stack([places, means + sign * spreads, *steps, sizes / 2]) for sign in (-1, 1)]
        )

    def noise_levels(self, at: Sites | Rows, fit: Fit, draws: int, rng: np.random.Generator) -> Floats:
        scene = fit.scene
        if self.known_errors and at.error is not None:
            return np.broadcast_to(at.error, (draws, len(at.error)))
        if (level := usual_noise(scene, fit.data)) is not None:
            return np.full((draws, 1), level)
        own = fit.own.astype(float)
        variation = own[:, 2:] @ log_scale_basis(scene, self.warp, at.x).T if self.heteroscedastic else 0.0
        return recycled(
            _level(np, self._sizes(scene), self.prior.is_scale_free, own[:, :1], variation), draws
        )

    def degrees_of_freedom(self, fit: Fit, draws: int) -> Floats | None:
        return recycled(_freedom(np, fit.own[:, 1:2].astype(float)), draws) if self.heavy_tails else None

    def noise_summary(self, fit: Fit) -> dict[str, Any] | None:
        if fit.scene.output.noise is not None and not self.heavy_tails:
            return None
        draws = len(fit.own)
        levels = self.noise_levels(fit.data.sample(1_000), fit, draws, np.random.default_rng(0))
        found = spread_of(np.median(levels, axis=1))
        if self.heteroscedastic:
            typical = np.median(levels, axis=0)
            found["over_the_rows"] = [float(typical.min()), float(typical.max())]
        if (freedoms := self.degrees_of_freedom(fit, draws)) is not None:
            found["degrees_of_freedom"] = spread_of(freedoms)
        return found

    def precisions(self, values: Floats, rows: Rows, fit: Fit, rng: np.random.Generator) -> Floats:
        freedom = self.degrees_of_freedom(fit, 1)
        share = 1 if freedom is None else (freedom[0] + 1) / (freedom[0] + 3)
        [residuals], [levels] = self._standardised(values[None], rows, fit)
        if rows.side is not None:  # the curvature of −log Φ
            z = -rows.side * residuals
            hazard = np.exp(-(z**2) / 2 - tails.log_below(np, z)) / np.sqrt(2 * np.pi)
            share = share * np.where(rows.is_exact, 1, np.clip(hazard * (z + hazard), 0, 1))
        return np.broadcast_to(share * levels**-2.0, len(rows))

    def exported(self, library: str, scene: Scene, units: Units) -> str:
        logged = scene.models_logarithm
        stated = f"np.asarray(errors){' / y' * logged}" if self.known_errors else scene.output.noise
        lines = [f"noise = {stated}"] if stated else self._noise_code(library, scene)
        if self.heavy_tails:
            lines.append(f"freedom = 1 + {_USUAL_FREEDOM} * xp.exp({standard_normal(library, 'tails')})")
        if self.censored:
            lines += self._censored_code(library, logged)
        centre = "xp.log(f)" if logged else "f"
        if not self.heavy_tails:
            family = f"{'LogNormal' if logged else 'Normal'}({centre}, noise)"
            return "\n".join([*lines, observed(library, numpyro=family, pymc=family)])
        if logged:
            lines.append("y = np.log(y)  # so its density is that of the logarithm")
        student = observed(
            library,
            numpyro=f"StudentT(freedom, {centre}, noise)",
            pymc=f"StudentT(freedom, mu={centre}, sigma=noise)",
        )
        return "\n".join([*lines, student])

    def _censored_code(self, library: str, logged: bool) -> list[str]:
        """The censored rows as a factor. It leaves the others to be observed."""
        normal = "pm.logcdf(pm.Normal.dist(), {})" if library == "pymc" else "jax.scipy.special.log_ndtr({})"
        chances = ("log_below({})" if self.heavy_tails else normal).format("beyond[np.flatnonzero(sides)]")
        return [
            *(["", *tails.SOURCE.splitlines(), ""] if self.heavy_tails else []),
            "y, sides, noise = np.asarray(y), np.broadcast_to(sides, len(y)), noise + xp.zeros_like(f)",
            f"beyond = {'xp.log(f / y)' if logged else '(f - y)'} / noise * sides",
            f'{"pm.Potential" if library == "pymc" else "numpyro.factor"}("censored", {chances}.sum())',
            "y, f, noise = (each[np.flatnonzero(sides == 0)] for each in (y, f, noise))",
        ]

    def stan_code(self, scene: Scene) -> StanCode:
        features = len(scene.features)
        count = basis_size(features)
        knots, width = knots_and_width(features)
        axes = self._axes(scene)
        prepared = [
            f"matrix[N, {features}] warped;",
            *(f"warped[ : , {i + 1}] = {axes.in_stan(i)};" for i in range(features)),
            f"matrix[N, {count}] steps;",
            f"for (i in 1 : {features}) for (k in 1 : {len(knots)})",
            f"  steps[ : , (i - 1) * {len(knots)} + k]",
            f"    = tanh((warped[ : , i] - {knots.round(8).tolist()}[k]) / {width:.8f});",
        ]
        variation = f" + steps * own[3 : ] / sqrt({count})" if self.heteroscedastic else ""
        least, usual = self._sizes(scene)
        noise = scene.output.noise or f"{least:.8e} + {usual:.8e} * exp(level{variation})"
        level = f"{_NOISE_SD} * own[1]"
        below = f"{level} - square(own[1])" if self.prior.is_scale_free else f"asinh({level})"
        rows, centre = ("log(y)", "log(f)") if scene.models_logarithm else ("y", "f")
        family = f"student_t(1 + {_USUAL_FREEDOM} * exp(own[2]), " if self.heavy_tails else "normal("
        statements = [f"real level = own[1] < 0 ? {below} : {level};"]
        data = list(STAN_VALUES)
        if self.known_errors:
            data.append("vector<lower=0>[observed * N] errors;")
            noise = "errors ./ y" if scene.models_logarithm else "errors"
        if self.censored:
            data.append("vector<lower=-1, upper=1>[observed * N] sides;  // -1: below its y. 1: above it")
            name, arguments = family.split("(", 1)
            statements += [
                f"vector[N] noise = zeros_vector(N) + ({noise});",
                f"vector[N] standard = ({centre} - {rows}) ./ noise;",
                "for (n in 1 : N) {",
                f"  target += sides[n] == 0 ? {name}_lpdf(standard[n] | {arguments}0, 1) - log(noise[n])",
                f"    : {name}_lcdf(sides[n] * standard[n] | {arguments}0, 1);",
                "}",
            ]
        else:
            statements.append(f"{rows} ~ {family}{centre}, {noise});")
        return StanCode(data, statements, prepared=prepared if self.heteroscedastic else ())

    def _axes(self, scene: Scene) -> ClosedForm:
        """Those on which the steps are even."""
        return ClosedForm.of(warped(scene.input_scaling, scene.input_scaling, self.warp))

    def _noise_code(self, library: str, scene: Scene) -> list[str]:
        below = (
            f"log_noise - (log_noise / {_NOISE_SD}) ** 2"
            if self.prior.is_scale_free
            else "xp.arcsinh(log_noise)"
        )
        lines = [
            f"log_noise = {_NOISE_SD} * {standard_normal(library, 'noise_level')}",
            f"log_noise = xp.where(log_noise < 0, {below}, log_noise)",
        ]
        if self.heteroscedastic:
            features = len(scene.features)
            count = basis_size(features)
            knots, width = knots_and_width(features)
            axes = self._axes(scene)
            lines += [
                f"warps = {axes.warps}",
                f"centre, scale = np.array({axes.centre}), np.array({axes.scale})",
                f"places = to_scaled(as_array(x).reshape((-1, {features})), warps, centre, scale)",
                f"steps = xp.tanh((places[:, :, None] - np.array({knots.round(8).tolist()})) / {width:.8g})",
                f"heights = {standard_normal(library, 'noise_steps', count)}",
                f"log_noise = log_noise + steps.reshape((-1, {count})) @ heights / {count} ** 0.5",
            ]
        least, usual = self._sizes(scene)
        return [*lines, f"noise = {least:.8g} + {usual:.8g} * xp.exp(log_noise)"]


def _or_zeros(column: Floats | None, rows: Rows) -> Floats:
    """A scene that has no rows yet has none of their columns."""
    return np.zeros(len(rows)) if column is None else column


def _t_misfit(xp: ModuleType, standard: Any, freedom: Any) -> Any:
    half = freedom / 2
    # log Γ(half + ½) − log Γ(half) − ½ log(half), up to a constant.
    constant = (
        half * xp.log1p(1 / freedom) + stirling_remainder(xp, half + 0.5) - stirling_remainder(xp, half)
    )
    return (half + 0.5) * xp.log1p(standard**2 / freedom) - constant


def _level(xp: ModuleType, sizes: Any, long_tail: Any, overall: Any, variation: Any) -> Any:
    scaled = _NOISE_SD * overall
    below = xp.where(long_tail, scaled - overall**2, xp.arcsinh(scaled))
    return sizes[0] + sizes[1] * xp.exp(xp.minimum(xp.where(scaled < 0, below, scaled) + variation, 30))


def _freedom(xp: ModuleType, own: Any) -> Any:
    return 1 + _USUAL_FREEDOM * xp.exp(xp.minimum(own, 10))


LIKELIHOODS = [
    HeteroscedasticStudentT(heteroscedastic=True),
    HeteroscedasticStudentT(heavy_tails=True),
    HeteroscedasticStudentT(heteroscedastic=True, heavy_tails=True),
]
