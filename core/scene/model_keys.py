"""A scene's model, as far as the document needs to know it. `core/models/kind.py` has the rest."""

from importlib import import_module
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias

from pydantic import Field

from .fields import Number, Part, within
from .parameters import ModelParameter

# The ranges as [−1, 1]; the same without a shift of the inputs; standardised columns; the numbers themselves.
Coordinates: TypeAlias = Literal["scaled", "uncentred", "standard", "raw"]


class ModelKeys(Part):
    """The fields of a subclass are the keys that a scene may give under `key`."""

    key: ClassVar[str]  # in a scene
    name: ClassVar[str]  # in a summary, and after "the" in a sentence

    # Whether it is the default where a scene has data or a period. Without, the first model is.
    for_rows: ClassVar[bool] = False
    # Whether the prior is stated in the axes' units, so that their ranges and log scales shape it.
    prior_follows_axes: ClassVar[bool] = True
    # Whether it honours an input's `period`.
    repeats: ClassVar[bool] = False
    # Whether subjects can differ in their slopes along the inputs, beside their level.
    has_subject_slopes: ClassVar[bool] = False
    # Whether each input's effect has a size of its own, so that steepness along one can meet a cosine.
    sizes_each_effect: ClassVar[bool] = False

    smoothing: Annotated[Number, within(1e-6, 100)] | None = Field(
        None,
        title="Smoothing δ",
        description="Slopes well below δ count as no slope. Smaller is stricter, and slower to sample.",
    )

    @classmethod
    def unnamed(cls, inputs: int | None) -> dict[str, Any]:
        """Its keys where it is the default, and nobody named it. `inputs` is None if they may yet change."""
        return {}

    @classmethod
    def own_keys_first(cls) -> list[str]:
        """Its keys, in the order in which a file or a form has them."""
        return sorted(cls.model_fields, key=lambda key: key in ModelKeys.model_fields)

    @property
    def noun(self) -> str:
        return f"the {self.name}"

    @property
    def declared(self) -> tuple[ModelParameter, ...]:
        """Parameters whose priors the user states. If there are any, the weights are their normal scores."""
        return ()

    @property
    def users_code(self) -> Any:
        """The Python function that it calls, or that function's name. Its key must be `function`."""
        return None

    @property
    def coordinates(self) -> Coordinates:
        """The units in which the function sees its inputs and gives its output."""
        return "scaled"

    @property
    def warps(self) -> bool:
        """Whether it sees its inputs on the warped axes, on which their values lie about evenly."""
        return False

    def fineness(self, inputs: int) -> float:
        """How many times the usual number of points a penalty needs, so that no draw slips between them."""
        return 1.0

    def without_rows(self) -> Self:
        """The same, less what only rows can define."""
        return self


def model_kinds() -> dict[str, type[ModelKeys]]:
    """The registered models by their keys, the default first. They are plug-ins that build on this layer."""
    kinds: dict[str, type[ModelKeys]] = import_module("..models.kinds", __package__).KINDS
    return kinds
