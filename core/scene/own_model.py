"""How a scene writes the user's own model, which stands in place of the network."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from .. import limits
from .code import Code, name_of
from .fields import Name, Number, Part, Span, within
from .parameters import Parameter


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

    def for_labels(self, labels: Sequence[Any]) -> list[Parameter]:
        """One for each of them, or itself if there are none."""
        named = [self.model_copy(update={"name": f"{self.name}[{label}]", "by": None}) for label in labels]
        return [*named] or [self]


class OwnModel(Part):
    """A `formula` of the inputs and the parameters, or a JAX `function` that takes them by name."""

    formula: str | None = None
    function: Code | None = None
    parameters: Annotated[tuple[ModelParameter, ...], Field(max_length=limits.MODEL_PARAMETERS)] = ()
    gives: Literal["log-odds", "chance"] | None = None  # of classes and proportions
    smoothing: Annotated[Number, within(1e-6, 100)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _function_as_formula(cls, given: Any) -> Any:
        if isinstance(given, dict) and callable(given.get("formula")) and given.get("function") is None:
            return given | {"formula": None, "function": given["formula"]}
        return given

    @model_validator(mode="after")
    def _typed_or_coded(self) -> "OwnModel":
        if (self.formula is None) == (self.function is None):
            raise ValueError("give either a 'formula' or a 'function'.")
        if self.function is not None and not (self.parameters and all(p.has_prior for p in self.parameters)):
            raise ValueError(
                "a function needs its 'parameters', each with a prior. Only a formula's are guessed."
            )
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def words(self) -> str:
        return " ".join(self.formula.split()) if self.formula else f"the function {name_of(self.function)}"
