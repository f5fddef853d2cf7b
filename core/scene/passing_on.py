"""A scene as it may be passed on: in a link, a figure, a record or a result's file."""

from typing import TypeVar, cast

from .beliefs import Belief, Shape, region_parts
from .columns import without_unused_columns
from .schema import Scene
from .simulator import AnyScene

Passed = TypeVar("Passed", bound=AnyScene)


def as_passed_on(scene: Passed, *, reads_file: bool = True) -> Passed:
    """With no hidden rows, and only the columns in use.

    Unless it `reads_file`, a table that the scene names by its file stays a name.
    """
    if not isinstance(scene, Scene) or scene.data is None:
        return scene
    if scene.hides_data:
        return cast(Passed, without_rows(scene))
    if scene.data.file is not None and not reads_file:
        return scene
    return cast(Passed, without_unused_columns(scene))


def without_rows(scene: Scene) -> Scene:
    """A resolved scene's axes, model and beliefs, less what cannot be stated without rows."""
    model = scene.model.without_rows()
    beliefs = tuple(belief for belief in scene.beliefs if not needs_rows(belief))
    return scene.model_copy(update={"data": None, "evaluation": None, "model": model, "beliefs": beliefs})


def needs_rows(belief: Belief) -> bool:
    """Whether its guide is learned from the rows, or its region is some of them."""
    parts = region_parts(belief.region)
    return belief.learned is not None or any(not isinstance(p, Shape) or p.data is not None for p in parts)


def has_own_rows(scene: AnyScene) -> bool:
    """Whether it holds a table other than a built-in one, which it would only name."""
    return isinstance(scene, Scene) and scene.data is not None and scene.data.builtin is None
