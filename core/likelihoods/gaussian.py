"""A measurement with Gaussian noise:  y ~ N(f, σ²),  or on a log axis  log y ~ N(log f, σ²).

σ is given, or has σ² ~ InverseGamma(a, b) and is integrated out. With S the sum of squares over n rows:

    −log p(y | f) = S / 2σ²        or        (a + n/2) · log(1 + S / 2b)
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats
from ..errors import InputError
from ..scene import Scaling, Scene
from .base import WORSE_FIT, Fit, Likelihood, typical_miss

# a and b, in units where the output's range is [−1, 1].
NOISE_SHAPE = 1.0
NOISE_SCALE = 0.0025
_NOISE_DRAWS = 2_000

_INFERRED_NOISE = {
    "numpyro": 'numpyro.sample("variance", dist.InverseGamma({shape}, {scale:.6g})) ** 0.5',
    "pymc": 'pm.InverseGamma("variance", {shape}, {scale:.6g}) ** 0.5',
}
_OBSERVED = {
    "numpyro": 'numpyro.sample("y", dist.{family}({mean}, {noise}), obs=y)',
    "pymc": 'pm.{family}("y", {mean}, {noise}, observed=y)',
}


class Gaussian(Likelihood):
    name = "regression"

    def usual_range(self, scene: Scene, y: Floats) -> tuple[float, float] | None:
        if scene.output.classes is not None:
            raise InputError('output.classes: only "type": "classification" has classes.')
        return None if len(y) else (-1, 1)

    def linked_tolerance(self, stated: Floats, tolerance: float, scene: Scene) -> tuple[Floats, Floats]:
        if scene.output.scale == "log":
            return stated, np.log1p(tolerance / stated)
        return stated, np.full(len(stated), tolerance)

    def constants(self, scene: Scene, output: Scaling, rows: int) -> dict[str, Any]:
        half_width = output.half_width[0]
        return {
            "rows": rows,
            "noise": (scene.output.noise or 0) / half_width,  # 0 where it is inferred
            "noise_scale": NOISE_SCALE * (scene.output_scaling.half_width[0] / half_width) ** 2,
        }

    def targets(self, y: Floats, output: Scaling) -> Floats:
        return output.to_scaled(y)

    def misfit(self, xp: ModuleType, f: Any, targets: Any, constants: Mapping[str, Any]) -> Any:
        return (f - targets) ** 2

    def loss(self, xp: ModuleType, misfit: Any, constants: Mapping[str, Any]) -> Any:
        inferred = (NOISE_SHAPE + constants["rows"] / 2) * xp.log1p(misfit / (2 * constants["noise_scale"]))
        given = constants["noise"] > 0
        return xp.where(given, misfit / (2 * xp.where(given, constants["noise"], 1) ** 2), inferred)

    def simulate(self, values: Floats, fit: Fit, rng: np.random.Generator) -> Floats:
        levels = np.resize(_noise_levels(fit, rng), len(values))
        noise = levels[:, None] * rng.standard_normal(values.shape)
        if fit.scene.output.scale == "log":
            return np.asarray(values * np.exp(np.minimum(noise, 100)))
        return np.asarray(values + noise)

    def predictive(self, values: Floats, fit: Fit, levels: list[float]) -> Floats:
        rng = np.random.default_rng(0)
        sizes = np.resize(_noise_levels(fit, rng), _NOISE_DRAWS)
        # The same evenly spread noise at every point, so that the band is smooth.
        noise = sizes * ndtri(rng.permutation(_NOISE_DRAWS) / _NOISE_DRAWS + 0.5 / _NOISE_DRAWS)
        repeated = fit.scene.output_scaling.unbent(values)[np.arange(_NOISE_DRAWS) % len(values)]
        found = np.quantile(repeated + noise[:, None], levels, axis=0)
        return np.asarray(np.exp(np.minimum(found, 200)) if fit.scene.output.scale == "log" else found)

    def noise_summary(self, fit: Fit) -> dict[str, Any] | None:
        if fit.scene.output.noise is not None:
            return None
        levels = _noise_levels(fit, np.random.default_rng(fit.scene.seed))
        low, median, high = np.quantile(levels, [0.05, 0.5, 0.95]).tolist()
        return {"median": median, "interval_90": [low, high]}

    def precisions(self, values: Floats, fit: Fit, rng: np.random.Generator) -> Floats:
        return np.full(len(values), np.median(_noise_levels(fit, rng)) ** -2.0)

    def losses(self, predicted: Floats, y: Floats) -> Floats:
        return np.asarray((predicted - y) ** 2)

    def loss_scale(self, y: Floats) -> float:
        return float(np.var(y))

    def metrics(self, predicted: Floats, y: Floats) -> dict[str, float | None]:
        loss = float(self.losses(predicted, y).mean())
        explained = 1 - loss / float(np.var(y)) if np.var(y) > 0 else None
        return {"rmse": loss**0.5, "mae": float(np.abs(predicted - y).mean()), "r2": explained}

    def clearly_worse(self, one: Floats, other: Floats, y: Floats, scene: Scene) -> bool:
        usual = typical_miss(other, y, scene)
        visible = 0.02 * scene.output_scaling.half_width[0]
        # A miss within the stated noise is no conflict, however closely the other fit follows that noise.
        least = max(WORSE_FIT * usual, usual + visible, scene.output.noise or 0)
        return bool(typical_miss(one, y, scene) >= least)

    def exported(self, library: str, scene: Scene) -> str:
        scale = NOISE_SCALE * scene.output_scaling.half_width[0] ** 2
        noise = scene.output.noise or _INFERRED_NOISE[library].format(shape=NOISE_SHAPE, scale=scale)
        if scene.output.scale == "log":
            return _OBSERVED[library].format(family="LogNormal", mean="xp.log(f)", noise=noise)
        return _OBSERVED[library].format(family="Normal", mean="f", noise=noise)


def _noise_levels(fit: Fit, rng: np.random.Generator) -> Floats:
    """σ as given, or 2,000 draws: from its prior, or given each draw of the function in turn."""
    scene = fit.scene
    if scene.output.noise is not None:
        return np.array([scene.output.noise])
    scale = np.full(_NOISE_DRAWS, NOISE_SCALE * scene.output_scaling.half_width[0] ** 2)
    shape = NOISE_SHAPE
    if fit.function is not None:
        rows = fit.data.sample(5_000)
        unbent = scene.output_scaling.unbent
        squares = len(fit.data) * np.mean((unbent(fit.function(rows.x)) - unbent(rows.y)) ** 2, axis=1)
        scale += np.resize(squares, len(scale)) / 2
        shape += len(fit.data) / 2
    return np.asarray(np.sqrt(scale / rng.gamma(shape, size=len(scale))))


LIKELIHOOD = Gaussian()
