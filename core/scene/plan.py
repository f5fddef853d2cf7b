"""A study that has yet to be run: where it measures, how large it is, and what would count as success."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .. import limits
from .fields import Cell, Note, Number, Part, Whole, within

USUAL_SIZES = (20, 40, 80, 160, 320)

_Positive = Annotated[Number, Field(gt=0)]


class Goal(Part):
    """All of a plan but its places."""

    shares: tuple[_Positive, ...] | None = None  # of the rows, for each place. Left out, they are even
    sizes: Annotated[
        tuple[Annotated[Whole, within(1, limits.PLAN_ROWS)], ...],
        Field(min_length=1, max_length=limits.PLAN_SIZES),
    ] = USUAL_SIZES
    success: Note | None = None  # a question with a probability for its answer
    certainty: Annotated[Number, within(0.5, 0.999)] = 0.975
    noise: _Positive | None = None  # of a new row, in place of the scene's
    per_row: _Positive | None = None  # trials or exposure. Left out, 1
    given: Literal["prior", "posterior"] | None = None  # left out, the posterior if there are rows


class Plan(Goal):
    """A place is a value of the first numeric input, or values by name. Other inputs are held as usual."""

    at: Annotated[tuple[dict[str, Cell] | Cell, ...], Field(min_length=1, max_length=limits.PLAN_PLACES)]

    @property
    def goal(self) -> Goal:
        return Goal(**self.model_dump(exclude={"at"}))

    @model_validator(mode="after")
    def _a_share_each(self) -> Self:
        if self.shares is not None and len(self.shares) != len(self.at):
            raise ValueError(f"there are {len(self.at)} places, but {len(self.shares)} shares.")
        return self
