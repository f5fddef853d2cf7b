"""The ordinary distributions that one parameter can be given: uniform, normal or log-normal, perhaps cut."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import scipy
from scipy.special import ndtr, ndtri

from ..arrays import Floats
from ..scene.parameters import Parameter
from ..wording import rounded

# A normal's peak lies no more deviations than this beyond an end, and its deviation is at most so many
# times the range. Beyond these its shape no longer changes much, and single precision fails.
_FARTHEST_PEAK = 2.5
_WIDEST = 2.0
_NEGLIGIBLE = 1e-9  # the mass beyond an end, below which that end is left out
# In nats a draw: what a log-normal has to gain on a normal, and either on a uniform or the declared prior.
_PLAINER_BY = 0.01


@dataclass(frozen=True)
class Marginal:
    """`location` and `scale` are those of the normal, for a log-normal of the logarithm, before it is cut."""

    family: Literal["uniform", "normal", "lognormal"]
    location: float
    scale: float
    low: float = -np.inf
    high: float = np.inf

    @property
    def tails(self) -> tuple[float, float]:
        """The normal's mass below `low`, and above `high`."""
        low, high = (self._on_normal_scale(np.array([self.low, self.high])) - self.location) / self.scale
        return float(ndtr(low)), float(ndtr(-high))

    def from_scores(self, scores: Floats) -> Floats:
        """The quantiles at Φ(scores), in the user's units and the shape of `scores`."""
        if self.family == "uniform":
            return np.asarray(self.low + (self.high - self.low) * ndtr(scores))
        below, above = self.tails
        side = np.where(scores < 0, 1, -1)
        cut = side * ndtri(np.where(scores < 0, below, above) + ndtr(side * scores) * (1 - below - above))
        straight = self.location + self.scale * cut
        return np.asarray(np.exp(straight) if self.family == "lognormal" else straight)

    def to_scores(self, values: Floats) -> Floats:
        """The normal scores Φ⁻¹(F(values)), in the shape of `values`."""
        if self.family == "uniform":
            levels = (values - self.low) / (self.high - self.low)
        else:
            below, above = self.tails
            levels = (ndtr((self._on_normal_scale(values) - self.location) / self.scale) - below) / (
                1 - below - above
            )
        return np.asarray(ndtri(np.clip(levels, 1e-12, 1 - 1e-12)))

    def log_density(self, values: Floats) -> Floats:
        """The log density at values (draws,) that lie within its ends."""
        if self.family == "uniform":
            return np.full(len(values), -np.log(self.high - self.low))
        straight = self._on_normal_scale(values)
        height = np.log(self.scale * (1 - sum(self.tails)) * np.sqrt(2 * np.pi))
        stretch = straight if self.family == "lognormal" else 0
        return np.asarray(-(((straight - self.location) / self.scale) ** 2) / 2 - height - stretch)

    def moved(self, shift: float, log_factor: float) -> "Marginal":
        """Another of its family. A uniform has nothing to move.

        Args:
            shift: Of the location, in its own standard deviations.
            log_factor: The logarithm of the scale's factor.
        """
        if self.family == "uniform":
            return self
        low, high = self._on_normal_scale(np.array([self.low, self.high]))
        scale = min(self.scale * np.exp(np.clip(log_factor, -20, 20)), _WIDEST * (high - low))
        reach = _FARTHEST_PEAK * scale
        location = np.clip(self.location + shift * self.scale, low - reach, high + reach)
        return replace(self, location=float(location), scale=float(scale))

    def rounded_off(self) -> "Marginal":
        """With the digits that its text shows, and without ends that cut next to nothing."""
        if self.family == "uniform":
            return self
        below, above = self.tails
        decimals = 2 - int(np.floor(np.log10(self.scale)))
        return Marginal(
            self.family,
            round(self.location, decimals),
            round(self.scale, decimals),
            self.low if below > _NEGLIGIBLE else -np.inf,
            self.high if above > _NEGLIGIBLE else np.inf,
        )

    @property
    def text(self) -> str:
        if self.family == "uniform":
            return f"Uniform({_exact(self.low)}, {_exact(self.high)})"
        name = "LogNormal" if self.family == "lognormal" else "Normal"
        plain = f"{name}({_exact(self.location)}, {_exact(self.scale)})"
        match np.isfinite([self.low, self.high]).tolist():
            case [True, True]:
                return f"{plain} truncated to [{_exact(self.low)}, {_exact(self.high)}]"
            case [True, False]:
                return f"{plain} truncated below at {_exact(self.low)}"
            case [False, True]:
                return f"{plain} truncated above at {_exact(self.high)}"
        return plain

    def spanning(self, ends: Floats) -> "Marginal":
        """The one of its family whose 5% and 95% quantiles are nearest to the two `ends`."""

        def misses(step: Floats) -> Floats:
            return np.asarray((self.moved(*step).from_scores(ndtri([0.05, 0.95])) - ends) / np.ptp(ends))

        return self.moved(*scipy.optimize.least_squares(misses, np.zeros(2)).x)

    @property
    def summary(self) -> dict[str, Any]:
        shape = {} if self.family == "uniform" else {"mu": self.location, "sigma": self.scale}
        ends = {key: end for key, end in (("low", self.low), ("high", self.high)) if np.isfinite(end)}
        return {"family": self.family, **shape, **ends, "text": self.text}

    def _on_normal_scale(self, values: Floats) -> Floats:
        if self.family != "lognormal":
            return values
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(np.maximum(values, 0)))


def declared_marginal(parameter: Parameter) -> Marginal | None:
    """The parameter's own prior, where it is of these families."""
    if parameter.range is not None:
        return Marginal("uniform", 0, 1, *parameter.range)
    return None if parameter.normal is None else Marginal("normal", *parameter.normal)


def fitted_marginal(parameter: Parameter, values: Floats, *, may_be_plain: bool) -> Marginal:
    """The maximum likelihood fit, within the ends of the parameter's own prior.

    Args:
        parameter: As it was declared.
        values: Its draws in the user's units, (draws,).
        may_be_plain: Whether a uniform or the declared prior is taken where it fits about as well.
    """
    low, high = parameter.range or (-np.inf, np.inf)
    if parameter.distribution is not None:
        low, high = map(float, parameter.distribution.frozen.support())
    # A belief such as "rises" cuts a slope off at 0, which leaves a far shorter tail there than a normal's.
    usual_tail = ndtr(-abs(values.mean()) / (values.std() or 1))
    if low < 0 < high and np.mean(values < -0.1 * values.std()) < usual_tail / 4 and values.mean() > 0:
        low = 0.0
    elif low < 0 < high and np.mean(values > 0.1 * values.std()) < usual_tail / 4 and values.mean() < 0:
        high = 0.0
    values = values[(values > low) & (values < high)]
    best = _maximum_likelihood(
        Marginal("normal", values.mean(), values.std() or abs(values[0]) * 1e-6, low, high), values
    )
    if low >= 0:
        logs = np.log(values)
        skewed = _maximum_likelihood(
            Marginal("lognormal", logs.mean(), logs.std() or 1e-6, low or -np.inf, high), values
        )
        if skewed.log_density(values).mean() > best.log_density(values).mean() + _PLAINER_BY:
            best = skewed
    declared = declared_marginal(parameter)
    plain = Marginal("uniform", 0, 1, low, high) if np.isfinite(high - low) else declared
    if may_be_plain and plain is not None and (plain.low, plain.high) == (low, high):
        loss = np.mean(best.log_density(values) - plain.log_density(values))
        return plain if loss < _PLAINER_BY else best
    return best


def _exact(value: float) -> str:
    return rounded(value, 15)


def _maximum_likelihood(start: Marginal, values: Floats) -> Marginal:
    options: Any = {"initial_simplex": 0.3 * np.eye(3, 2), "xatol": 0.01, "fatol": 1e-4}

    def cost(step: Floats) -> float:
        return -float(start.moved(*step).log_density(values).mean())

    found = scipy.optimize.minimize(cost, np.zeros(2), method="Nelder-Mead", options=options)
    return start.moved(*found.x)
