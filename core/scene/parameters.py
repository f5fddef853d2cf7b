"""A named parameter with its prior, as simulators and parametric models have them."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from pydantic import model_validator

from .distributions import TAIL, Distribution
from .fields import Name, Part, Point, ShortText, Span

# A simulator's normal prior is cut this many standard deviations from its mean.
NORMAL_REACH = 8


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
        """One for each of them, or itself if there are none."""
        named = [self.model_copy(update={"name": f"{self.name}[{label}]", "by": None}) for label in labels]
        return named or [self]
