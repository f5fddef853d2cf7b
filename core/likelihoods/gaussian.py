"""Homoscedastic Gaussian noise:  y ~ N(f, σ²),  or log-normal on a log axis:  log y ~ N(log f, σ²).

σ is given, or has σ² ~ InverseGamma(a, b) as in `noise_prior`, and is marginalised out. With S the sum of
squares over n rows:

    −log p(y | f) = S / 2σ²        or        (a + n/2) · log(1 + S / 2b)
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from ..arrays import Floats
from ..scene import Rows, Scaling, Scene
from ..space import Units
from .base import STAN_VALUES, Fit, Likelihood, Pool, Sites, StanCode, observed, spread_of
from .measurement import LocationScaleLikelihood, recycled
from .noise_prior import USUAL
from .student_t import HeteroscedasticStudentT

_NOISE_DRAWS = 2_000
# Of log σ² in exported code, where the rows are yet to come or leave the prior free of any scale.
_VAGUE = 6.0


class Gaussian(LocationScaleLikelihood):
    words = "Gaussian noise"

    def given(self, scene: Scene, rows: Rows) -> Likelihood:
        """σ can be integrated out only where all rows are alike, exact and independent."""
        if scene.output.columns or scene.subjects or rows.side is not None:
            return HeteroscedasticStudentT().given(scene, rows)
        return super().given(scene, rows)

    @property
    def explicit(self) -> Likelihood:
        return HeteroscedasticStudentT(prior=self.prior)

    def constants(self, scene: Scene, output: Scaling, rows: int) -> dict[str, Any]:
        half_width = output.half_width[0]
        return {
            "shape": self.prior.shape + rows / 2,
            "noise": (scene.output.noise_level or 0) / half_width,  # 0 where it is inferred
            "noise_scale": (self.prior.scale * scene.output_scaling.half_width[0] / half_width) ** 2,
        }

    def targets(self, rows: Rows, scene: Scene, output: Scaling) -> Floats:
        return output.to_scaled(rows.y)[:, None]

    def misfit(self, xp: ModuleType, f: Any, targets: Any, own: Any, constants: Mapping[str, Any]) -> Any:
        return (f - targets[0]) ** 2

    def loss(self, xp: ModuleType, misfit: Any, constants: Mapping[str, Any]) -> Any:
        inferred = constants["shape"] * xp.log1p(misfit / (2 * constants["noise_scale"]))
        given = constants["noise"] > 0
        return xp.where(given, misfit / (2 * xp.where(given, constants["noise"], 1) ** 2), inferred)

    @property
    def condenses(self) -> bool:
        return True

    def condensed(self, pool: Pool, rows: Rows, scene: Scene, units: Units) -> Floats:
        y = self.targets(rows, scene, units.output)
        places, sizes, sums = pool(np.ones(len(y)), y)
        means = sums[:, 0] / sizes
        table = np.column_stack([places, means, sizes])
        # The scatter around the means tells the noise. The heaviest row is split in two to carry it.
        heaviest = sizes.argmax()
        spread = np.sqrt(max(np.sum(y**2) - sizes @ means**2, 0) / sizes[heaviest])
        halves = [
            [*places[heaviest], means[heaviest] + sign * spread, sizes[heaviest] / 2] for sign in (-1, 1)
        ]
        return np.concatenate([np.delete(table, heaviest, axis=0), halves])

    @property
    def is_least_squares(self) -> bool:
        return True

    def augmented_loss(
        self, xp: ModuleType, misfit: Any, auxiliary: Any, constants: Mapping[str, Any]
    ) -> Any:
        """The variable is log σ², unless σ is given."""
        inferred = constants["shape"] * auxiliary + (constants["noise_scale"] + misfit / 2) * xp.exp(
            -auxiliary
        )
        given = constants["noise"] > 0
        return xp.where(given, self.loss(xp, misfit, constants) + auxiliary**2 / 2, inferred)

    def auxiliary(self, misfits: Floats, constants: Mapping[str, Any], rng: np.random.Generator) -> Floats:
        if constants["noise"] > 0:
            return super().auxiliary(misfits, constants, rng)
        return np.asarray(2 * np.log(self.integrated_noise(misfits, constants, rng)))

    def integrates_noise(self, scene: Scene) -> bool:
        return scene.output.noise is None

    def integrated_noise(
        self, misfits: Floats, constants: Mapping[str, Any], rng: np.random.Generator
    ) -> Floats:
        gammas = rng.gamma(constants["shape"], size=len(misfits))
        return np.asarray(np.sqrt((constants["noise_scale"] + misfits / 2) / gammas))

    def noise_levels(self, at: Sites | Rows, fit: Fit, draws: int, rng: np.random.Generator) -> Floats:
        return recycled(self._levels(fit, rng, draws), draws)[:, None]

    def noise_summary(self, fit: Fit) -> dict[str, Any] | None:
        if fit.scene.output.noise is not None:
            return None
        return spread_of(self._levels(fit, np.random.default_rng(fit.scene.seed)))

    def precisions(self, values: Floats, rows: Rows, fit: Fit, rng: np.random.Generator) -> Floats:
        return np.full(len(values), np.median(self._levels(fit, rng)) ** -2.0)

    def exported(self, library: str, scene: Scene, units: Units) -> str:
        name, _, numbers = self._variance_prior(scene)
        variance = {
            "numpyro": f'numpyro.sample("variance", dist.{name}({numbers}))',
            "pymc": f'pm.{name}("variance", {numbers})',
        }
        noise = scene.output.noise or f"{variance[library]} ** 0.5"
        family = f"LogNormal(xp.log(f), {noise})" if scene.models_logarithm else f"Normal(f, {noise})"
        return observed(library, numpyro=family, pymc=family)

    def stan_code(self, scene: Scene) -> StanCode:
        rows = "y ~ lognormal(log(f), {});" if scene.models_logarithm else "y ~ normal(f, {});"
        if scene.output.noise is not None:
            return StanCode(STAN_VALUES, [rows.format(scene.output.noise)])
        _, name, numbers = self._variance_prior(scene)
        statements = [f"variance ~ {name}({numbers});", rows.format("sqrt(variance[1])")]
        return StanCode(STAN_VALUES, statements, ["vector<lower=0>[observed] variance;"])

    def _variance_prior(self, scene: Scene) -> tuple[str, str, str]:
        """Its name in Python and in Stan, and its arguments."""
        unit = scene.output_scaling.half_width[0]
        if self.prior.is_scale_free or scene.data is None or scene.hides_data:
            return "LogNormal", "lognormal", f"{2 * np.log(USUAL.scale * unit):.6f}, {_VAGUE}"
        return "InverseGamma", "inv_gamma", f"{self.prior.shape}, {(self.prior.scale * unit) ** 2:.6e}"

    def _levels(self, fit: Fit, rng: np.random.Generator, least: int = 0) -> Floats:
        """σ as given, or 2,000 draws or `least`: from its prior, or given each function in turn."""
        scene = fit.scene
        if scene.output.noise is not None:
            return np.array([scene.output.noise_level])
        # Before the rows, a prior that they have set would tell of them, or could not be drawn from.
        shape, scale = USUAL if fit.mean_squares is None else self.prior
        spread = np.full(max(_NOISE_DRAWS, least), (scale * scene.output_scaling.half_width[0]) ** 2)
        if fit.mean_squares is not None:
            spread += len(fit.data) * np.resize(fit.mean_squares(), len(spread)) / 2
            shape += len(fit.data) / 2
        return np.asarray(np.sqrt(spread / rng.gamma(shape, size=len(spread))))


LIKELIHOODS = [Gaussian()]
