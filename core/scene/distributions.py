"""A prior from SciPy, written in a scene by its name and arguments."""

import math
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from .. import limits
from ..errors import quote, suggest
from .fields import Number, Part, ShortText

# This much is cut from an unbounded tail.
TAIL = 1e-7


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
            case "Uniform":
                return {"scipy": "uniform", "loc": given.a, "scale": given.b - given.a}
        if not hasattr(getattr(given, "dist", None), "pdf"):
            raise ValueError(
                f"{quote(given)} is no continuous distribution of one variable. "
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
    def frozen(self) -> Any:
        from scipy import stats  # slow to import

        # These invert their distribution function numerically, and could take minutes.
        known: dict[str, Any] = {
            name: each
            for name, each in vars(stats).items()
            if isinstance(each, stats.rv_continuous) and type(each)._ppf is not stats.rv_continuous._ppf
        }
        if self.scipy not in known:
            cause = (
                "has no quick quantile function" if hasattr(stats, self.scipy) else "is not in scipy.stats"
            )
            raise ValueError(f"the distribution {quote(self.scipy)} {cause}. {suggest(self.scipy, known)}")
        if len(self.shapes) != known[self.scipy].numargs:
            raise ValueError(f"{self.scipy} takes {known[self.scipy].numargs} shape(s).")
        shapes = [shape * math.inf if abs(shape) == limits.MAGNITUDE else shape for shape in self.shapes]
        return known[self.scipy](*shapes, loc=self.loc, scale=self.scale)

    def span(self, tail: float) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            ends = np.array(self.frozen.support())
            low, high = np.where(np.isfinite(ends), ends, self.frozen.ppf([tail, 1 - tail])).tolist()
        return low, high
