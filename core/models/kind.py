"""What every model has to say about itself. The models are in `kinds/`, one to a file.

A model is a subclass of `ModelKind`, whose fields are its keys in a scene. It needs `key`, `name`, `label`,
`words`, `family`, and for exported code one of `source`, `closed_form` and `has_basis`. All else has a
default. It takes JAX from `lazy_jax`.
"""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self, cast

from ..arrays import Floats
from ..findings import Remedy
from ..formula import Node
from ..scene import Dataset, Scene
from ..scene.fields import Span
from ..scene.model_keys import ModelKeys
from ..space import Units
from .family import FunctionFamily

_SMOOTHING = (0.2, 0.05, 0.02)  # δ for one input, for two, and for more


class Context(NamedTuple):
    """What a family of functions is made for."""

    scene: Scene  # resolved
    units: Units
    path: Floats  # (points, features) in the user's units, along which the function has to be defined
    mode_only: bool  # whether it is fitted by MAP, or about that fit
    rows: Dataset  # those that are fitted


class ModelKind(ModelKeys):
    label: ClassVar[str]  # in the page's list of models
    gist: ClassVar[str] = ""  # a few words under that label, on what it is good for
    rank: ClassVar[int] = 100  # its place there, after any `for_rows`. The first is the default without rows

    # Whether it can follow any smooth shape. One that cannot is compared with the smooth model.
    nonparametric: ClassVar[bool] = False
    # Whether its weights are standard normal, and so few that particles can search them for modes and ridges.
    low_dimensional: ClassVar[bool] = False
    # Whether its family's `basis` is a `Basis`, from which all its exported code is written.
    has_basis: ClassVar[bool] = False

    # Its function.

    @abstractmethod
    def family(self, context: Context) -> FunctionFamily:
        """The functions that these resolved keys stand for."""

    @property
    def is_additive(self) -> bool:
        """Whether the scene rules out that one input's effect depends on another."""
        return False

    @property
    def is_affine(self) -> bool:
        """Whether the function is a straight line or a plane."""
        return False

    def alternative(self, scene: Scene) -> "ModelKind | None":
        """The model that takes its place where that predicts held-out rows clearly better, if any may."""
        return None

    def work(self, features: int) -> float:
        """Roughly the products that one row costs a gradient. It decides whether HMC would be too slow."""
        return 100.0 * features

    # Its defaults. Resolving a scene calls these in turn, and again changes nothing.

    def resolved(self, scene: Scene, rows: int) -> Self:
        """With its defaults written out. Raises InputError where it does not suit the resolved inputs."""
        return self.model_copy(update={"smoothing": self.smoothing or by_inputs(_SMOOTHING, scene)})

    def output_range(self, scene: Scene) -> Span | None:
        """A default for the output's range where no rows give one, if the model suggests any."""
        return None

    def completed(self, scene: Scene, data: Dataset) -> Self:
        """With the defaults that depend on all else in the scene."""
        return self

    # Its words.

    @property
    @abstractmethod
    def words(self) -> str:
        """What the function is, as in "a polynomial of degree 3"."""

    @property
    def caption(self) -> str:
        """A sentence for a figure, without its full stop."""
        return f"The model is {self.words}"

    @property
    def simplifications(self) -> list[str]:
        """What to try when its chains do not converge."""
        return []

    @property
    def more_flexible(self) -> str:
        """What to try when it cannot follow the rows."""
        return "another model"

    @property
    def loosening(self) -> Remedy | None:
        """`more_flexible` as an edit, where there is one."""
        return None

    @property
    def prior_settings(self) -> str:
        """What to change when its prior cannot reach stated odds."""
        return "the output's range or the model"

    # Its exported code.

    def closed_form(self, scene: Scene) -> Node | None:
        """f in the user's units, as a tree of `scene.features` and `scene.parameters`, if it has one.

        NumPyro, PyMC and Stan are then all written from it.
        """
        return None

    def source(self, family: FunctionFamily, scales: Floats) -> str:
        """Otherwise Python for NumPyro and PyMC, on NumPy as `np` and their array module as `xp`.

        Args:
            family: As `family` gave it.
            scales: The prior's standard deviation of each weight, as (size,).

        Returns:
            Code that defines `layers_of(weights)` of standard normal weights (size,), and
            `network(layers, x)`, which from that and x (points, inputs) gives f (points,), in scaled units.
        """
        raise NotImplementedError

    @property
    def export_lacks(self) -> str | None:
        """What exported code needs that this model is not, if anything."""
        return None

    # How it follows an edit of the scene.

    def updated(self, scene: Scene, values: Mapping[str, Any]) -> dict[str, Any]:
        """The keys to change when the user sets these `values`. None restores a default."""
        return dict(values)

    def on_axes(self, scene: Scene, new: Scene) -> dict[str, Any]:
        """The keys to change when the axes get the names and scales of `new`."""
        return {}

    def carry_over(self, document: dict[str, Any], scene: Scene, features: Sequence[str]) -> Iterator[str]:
        """Adapts the model to other columns, and yields a sentence for each change.

        Args:
            document: The scene on those columns, as plain values. It is changed in place.
            scene: As it was before.
            features: The names of the new ones.
        """
        return iter(())

    def meet_rows(self, document: dict[str, Any]) -> Iterator[str]:
        """As `carry_over`, when new rows come to a scene whose prior nobody has agreed on."""
        return iter(())


def model_kind(scene: Scene) -> ModelKind:
    """The scene's model, with all that this layer adds to its keys."""
    return cast(ModelKind, scene.model)


def by_inputs(values: tuple[float, float, float], scene: Scene) -> float:
    """Picks by the scene's number of features, among values for one, for two and for more."""
    return values[min(len(scene.features), 3) - 1]
