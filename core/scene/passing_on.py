"""A scene as it may be passed on in a link, a figure or a file: with no hidden rows or unused columns."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar, cast

import numpy as np

from .. import formula
from ..arrays import Floats
from ..errors import InputError
from ..tables import Table, plain_csv
from .beliefs import Belief, Shape, region_parts
from .data import Data
from .dataset import load_dataset, variables_of
from .schema import Scene
from .simulator import AnyScene
from .subjects import as_stated

Passed = TypeVar("Passed", bound=AnyScene)


def as_passed_on(scene: Passed, *, reads_file: bool = True) -> Passed:
    """The scene without its hidden rows, and with only the columns in use.

    Args:
        scene: Resolved.
        reads_file: If false, a table that the scene names by its file stays a name.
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
    subjects = as_stated(scene.subjects)
    view = scene.view and scene.view.model_copy(update={"subject": None})
    kept = {"model": model, "beliefs": beliefs, "subjects": subjects, "view": view}
    return scene.model_copy(update={"data": None, "evaluation": None} | kept)


def needs_rows(belief: Belief) -> bool:
    """Whether its guide is learned from the rows, or its region is some of them."""
    parts = region_parts(belief.region)
    return belief.learned is not None or any(not isinstance(p, Shape) or p.data is not None for p in parts)


def has_own_rows(scene: AnyScene) -> bool:
    """Whether it holds a table other than a built-in one, which it would only name."""
    return isinstance(scene, Scene) and scene.data is not None and scene.data.builtin is None


def columns_of_belief(belief: Belief, table: Table, spelled: Iterable[str]) -> Iterator[str]:
    """The columns that a belief names beside the inputs: in a learned guide, or a condition on rows.

    Args:
        belief: Any.
        table: The scene's.
        spelled: The scene's own names for columns.
    """
    if (learned := belief.learned) is not None:
        yield variables_of(table).get(learned, (None,))[0] or table.find(learned)
    for part in belief.shapes:
        if part.data is not None:
            yield from _columns_of_condition(part.data, table, spelled)


def _columns_of_condition(condition: str, table: Table, spelled: Iterable[str]) -> list[str]:
    known = variables_of(table, spelled)
    return [known[name][0] for name in formula.variables(formula.parse(condition, list(known)))]


def used_columns(scene: Scene, table: Table) -> list[str]:
    """The columns that the scene depends on, in the table's order."""
    used = {*map(table.find, [*scene.names, scene.output_name, *scene.output.columns])}
    used.update(table.find(name) for each in scene.subjects or () for name in each.columns)
    used.update(name for belief in scene.beliefs for name in columns_of_belief(belief, table, scene.names))
    if scene.evaluation is not None and scene.evaluation.group is not None:
        used.add(table.find(scene.evaluation.group))
    if scene.evaluation is not None and isinstance(scene.evaluation.holdout, str):
        used.update(_columns_of_condition(scene.evaluation.holdout, table, scene.names))
    return [name for name in table.columns if name in used]


def without_unused_columns(scene: Scene) -> Scene:
    """The scene with only its `used_columns`. It gives the same numbers."""
    data = scene.data
    if data is None or data.builtin is not None or not (table := data.table).size:
        return scene
    return _narrowed(scene, data, np.arange(table.size))


def with_fitted_rows_only(scene: Scene) -> Scene:
    """As `without_unused_columns`, and with only the rows that are fitted."""
    if scene.data is None or scene.data.builtin is not None:
        return scene
    return _narrowed(scene, scene.data, load_dataset(scene).index)


def _narrowed(scene: Scene, data: Data, places: Floats) -> Scene:
    """With the rows at these places in its table."""
    table = data.table
    used = used_columns(scene, table)
    if len(used) == len(table.columns) and len(places) == table.size and not table.notes:
        return scene
    categorical = tuple(name for name in data.categorical or () if table.find(name) in used)
    options: dict[str, Any] = {"categorical": categorical or None, "hidden": data.hidden}
    if data.rows is not None and not (data.stack or data.total or data.limit):
        rows = tuple({name: data.rows[place].get(name) for name in used} for place in places.tolist())
        return scene.model_copy(update={"data": Data(rows=rows, **options)})
    columns = {name: table.cells(name, places) for name in used}
    keep = {name: labels for name, labels in (data.keep or {}).items() if table.find(name) in used}

    def written(columns: dict[str, list[Any]]) -> Data:
        text = plain_csv(list(columns), zip(*columns.values(), strict=True))
        return Data(csv=text, decimal=".", dates=data.dates, keep=keep or None, **options)

    with suppress(InputError):
        narrow = written(columns)
        if (narrow.table.size, list(narrow.table.columns), narrow.table.notes) == (len(places), used, ()):
            return scene.model_copy(update={"data": narrow})
    # With its number first, no row can be taken for a blank line or a total.
    counter = "#" * (1 + max(name.count("#") for name in used))
    return scene.model_copy(update={"data": written({counter: list(range(1, len(places) + 1))} | columns)})
