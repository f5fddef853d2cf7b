"""A named parameter with its prior: uniform, normal, or a distribution of SciPy's by name and arguments."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from .. import limits
from ..errors import quote, suggest
from ..wording import counted
from .fields import Name, Number, Part, Point, ShortText, Span

# This much is cut from an unbounded tail.
TAIL = 1e-7
_MOST_WHOLE_VALUES = 200_000
_MOST_MASS_CUT = 1e-4

# A simulator's normal prior is cut this many standard deviations from its mean.
NORMAL_REACH = 8


def _writable(shape: Any) -> Any:
    """JSON has no infinity, so the largest number that a scene can hold stands for it."""
    return math.copysign(limits.MAGNITUDE, shape) if isinstance(shape, float) and math.isinf(shape) else shape


_Shape = Annotated[Number, BeforeValidator(_writable)]


class Distribution(Part):
    scipy: ShortText
    shapes: Annotated[tuple[_Shape, ...], Field(max_length=4)] = ()
    loc: Number = 0.0
    scale: Annotated[Number, Field(gt=0)] = 1.0

    @model_validator(mode="before")
    @classmethod
    def _from_object(cls, given: Any) -> Any:
        if isinstance(given, dict | Distribution):
            return given
        match type(given).__name__:
            case "Normal" | "StandardNormal":
                return {"scipy": "norm", "loc": given.mean(), "scale": given.standard_deviation()}
            case "Binomial":
                return {"scipy": "binom", "shapes": [float(given.n), float(given.p)]}
            case "Uniform":
                return {"scipy": "uniform", "loc": given.a, "scale": given.b - given.a}
        if not hasattr(getattr(given, "dist", None), "shapes"):
            raise ValueError(
                f"{quote(given)} is no named distribution of one variable. "
                "Give one such as scipy.stats.gamma(2, scale=3) for each parameter."
            )
        names = [*(given.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
        values = {"loc": 0, "scale": 1} | dict(zip(names, given.args, strict=False)) | given.kwds
        shapes = [values[name] for name in names[:-2]]
        return {"scipy": given.dist.name, "shapes": shapes, "loc": values["loc"], "scale": values["scale"]}

    @model_validator(mode="after")
    def _usable(self) -> "Distribution":
        low, high = self.span(TAIL)
        if not low < high:
            raise ValueError(f"{self.scipy} is not defined for these shapes.")
        if max(-low, high) >= limits.MAGNITUDE:
            raise ValueError(
                f"the tails of this {self.scipy} reach past {limits.MAGNITUDE:g}, which is too far to "
                "compute with. Give a prior with lighter tails, or one on the parameter's logarithm."
            )
        return self

    @cached_property
    def is_discrete(self) -> bool:
        from scipy import stats  # slow to import

        return isinstance(getattr(stats, self.scipy, None), stats.rv_discrete)

    @cached_property
    def frozen(self) -> Any:
        """SciPy's frozen distribution. A discrete one is spread evenly over what rounds to each value."""
        from scipy import stats

        # The other continuous ones invert their distribution function numerically, which could take minutes.
        known: dict[str, Any] = {
            name: each
            for name, each in vars(stats).items()
            if isinstance(each, stats.rv_discrete)
            or (isinstance(each, stats.rv_continuous) and type(each)._ppf is not stats.rv_continuous._ppf)
        }
        if self.scipy not in known:
            cause = (
                "has no quick quantile function" if hasattr(stats, self.scipy) else "is not in scipy.stats"
            )
            raise ValueError(f"the distribution {quote(self.scipy)} {cause}. {suggest(self.scipy, known)}")
        if len(self.shapes) != known[self.scipy].numargs:
            raise ValueError(f"{self.scipy} takes {counted(known[self.scipy].numargs, 'shape')}.")
        shapes = [shape * math.inf if abs(shape) == limits.MAGNITUDE else shape for shape in self.shapes]
        if not self.is_discrete:
            return known[self.scipy](*shapes, loc=self.loc, scale=self.scale)
        if self.scale != 1 or self.loc % 1:
            raise ValueError(f"{self.scipy} is discrete, so its loc is a whole number and its scale 1.")
        return stats.rv_histogram(self._tabulated(known[self.scipy](*shapes, loc=self.loc)), density=False)

    def _tabulated(self, discrete: Any) -> tuple[Any, Any]:
        """The chances of the whole numbers between its far tails, and the edges between them."""
        with np.errstate(all="ignore"):
            lowest = discrete.support()[0]
            if np.isnan(lowest):
                raise ValueError(f"{self.scipy} is not defined for these shapes.")
            first = max(lowest, np.round(np.nan_to_num(discrete.mean(), posinf=0)) - _MOST_WHOLE_VALUES // 2)
            values = first + np.arange(_MOST_WHOLE_VALUES)
            chances = np.nan_to_num(discrete.pmf(values))
        if chances.sum() < 1 - _MOST_MASS_CUT:
            raise ValueError(
                f"this {self.scipy} spreads over more than {_MOST_WHOLE_VALUES:,} whole numbers. "
                "Give a continuous prior, and round in the simulator."
            )
        low, high = np.searchsorted(np.cumsum(chances) / chances.sum(), [TAIL, 1 - TAIL])
        edges = np.append(values[low : high + 1], values[high] + 1) - 0.5
        edges[[0, -1]] += [1e-6, -1e-6]  # so that the ends round inwards
        return chances[low : high + 1], edges

    def span(self, tail: float) -> tuple[float, float]:
        """The ends of its support. An infinite one is replaced by the quantile that cuts off `tail`."""
        with np.errstate(all="ignore"):
            ends = np.array(self.frozen.support())
            low, high = np.where(np.isfinite(ends), ends, self.frozen.ppf([tail, 1 - tail])).tolist()
        return low, high


class Parameter(Part):
    """Its prior is uniform over `range`, `normal` with this mean and deviation, or a `distribution`."""

    needs_prior: ClassVar[bool] = True

    name: Name
    range: Span | None = None
    normal: Point | None = None
    distribution: Distribution | None = None
    unit: ShortText | None = None

    @model_validator(mode="after")
    def _one_prior(self) -> "Parameter":
        priors = 3 - [self.range, self.normal, self.distribution].count(None)
        if priors > 1 or (priors == 0 and self.needs_prior):
            raise ValueError(
                "give exactly one of 'range' (a uniform prior), 'normal' (mean and deviation) "
                "and 'distribution'."
            )
        if self.normal is not None and not self.normal[1] > max(1e-12 * abs(self.normal[0]), 1e-100):
            raise ValueError(
                "the standard deviation in 'normal' must be above zero, and not lost beside the mean."
            )
        return self

    @property
    def has_prior(self) -> bool:
        return (self.range or self.normal or self.distribution) is not None

    @property
    def is_discrete(self) -> bool:
        return self.distribution is not None and self.distribution.is_discrete

    def span(self, deviations: float = NORMAL_REACH) -> tuple[float, float]:
        """The ends of its prior, in the user's units.

        Args:
            deviations: Where a normal prior is cut. With any but the default, other tails are cut at 0.5%.
        """
        if self.distribution is not None:
            return self.distribution.span(TAIL if deviations == NORMAL_REACH else 0.005)
        mean, deviation = self.normal or (0, 0)
        return self.range or (mean - deviations * deviation, mean + deviations * deviation)


class ModelParameter(Parameter):
    """With `by`, each label of that category has a value of its own, all with this prior.

    Without a prior it gets a range, which `guessed` repeats. While the two agree, the range is untouched.
    """

    needs_prior = False

    by: Name | None = None
    guessed: Span | None = None

    @model_validator(mode="before")
    @classmethod
    def _by_name_alone(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @property
    def is_guessed(self) -> bool:
        return not self.has_prior or (self.range is not None and self.range == self.guessed)

    def for_labels(self, labels: Sequence[Any]) -> list[Self]:
        """A parameter for each label, named as top[treated], or itself if there are no labels."""
        named = [self.model_copy(update={"name": f"{self.name}[{label}]", "by": None}) for label in labels]
        return named or [self]
