"""`priorpad.pad`: the scene that it opens on, and that scene as code. This imports without anywidget."""

import os
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from pprint import pformat
from typing import TYPE_CHECKING, Any

from priorpad.core.editing.opening import first_scene
from priorpad.core.errors import InputError, at
from priorpad.core.loading import SceneSource, load
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.data import Data
from priorpad.core.scene.encoding import as_frame
from priorpad.core.scene.fields import validate
from priorpad.core.scene.passing_on import as_passed_on, has_own_rows
from priorpad.core.tables import read_bytes, table_text

if TYPE_CHECKING:
    from priorpad.widget import Pad

# The keys of `data` that a scene can state for rows that are passed beside it.
_AS_GIVEN = ("hidden", "total", "stack")


def pad(scene: SceneSource | None = None, data: Any = None) -> "Pad":
    """The pad as a notebook widget. Its `scene` can be read and set, and its `result` waits for the run.

    Args:
        scene: As for `priorpad.load`. Left out, a blank pad, or with data their likeliest columns,
            with any replicates stacked.
        data: A DataFrame, a dict of columns or the path of a table, in place of the scene's own rows.

    Returns:
        The widget. It shows as the value of a cell.

    Raises:
        InputError: The scene or the data are bad.
        ImportError: The notebook extra is not installed.
    """
    if not find_spec("anywidget"):
        raise ImportError('priorpad.pad needs more packages: pip install "priorpad[notebook]"')
    from priorpad.widget import Pad

    rows = None if data is None else _as_data(data)
    return Pad(_opening(scene, rows), partial(as_python, given=data, rows=rows))


def _as_data(data: Any) -> Data:
    with at("data"):
        if isinstance(data, str | os.PathLike):
            return Data(csv=table_text(read_bytes(Path(data)), None))
        if isinstance(data, dict):
            data = as_frame(data, (), "it")
        return validate(Data, {"rows": data})


def _opening(scene: SceneSource | None, rows: Data | None) -> AnyScene:
    if rows is None:
        return load("blank" if scene is None else scene)
    if scene is None:
        return first_scene(rows)
    given = scene if isinstance(scene, dict) else load(scene).parts
    if "simulator" in given:
        raise InputError('data: a simulator scene takes its rows as "observed".')
    own = dict(given.get("data") or {})
    # How the scene's own rows were added up or stacked says nothing of others.
    kept = _AS_GIVEN if own.keys() <= set(_AS_GIVEN) else ("hidden",)
    options = {key: own[key] for key in kept if own.get(key)}
    return load(given | {"data": rows.model_dump() | options if options else rows})


def as_python(scene: AnyScene, given: Any = None, rows: Data | None = None, *, with_rows: bool = True) -> str:
    """Code that opens a pad on the scene. Python functions in it are written by their names.

    Args:
        given: What the user passed as `data`. While the scene has those rows, the code names that variable.
        rows: `given`, as it was read.
        with_rows: Whether to write other rows out, with only the columns in use. Hidden rows never are.
    """
    own = scene.data if isinstance(scene, Scene) else None
    hidden = own is not None and own.hidden
    as_given = own is not None and own.model_copy(update=dict.fromkeys(_AS_GIVEN)) == rows
    name = next(_names_of(given), None) if as_given else None
    if name is None and not with_rows and has_own_rows(scene):
        name = "..."  # for the user to put the table back
    if name is None:
        scene = as_passed_on(scene)
        document = scene.to_dict()
    else:
        document = scene.model_copy(update={"data": None}).to_dict()
        options = own and own.model_dump(mode="json", include=set(_AS_GIVEN), exclude_none=True)
        document |= {"data": options} if options else {}
    written = pformat(_with_code(document, scene), width=100, sort_dicts=False, compact=True)
    data = f", data={name}" if name else ""
    remark = "  # the hidden rows are left out" if hidden and not name else ""
    return f"import priorpad\n\nscene = {written}\npad = priorpad.pad(scene{data}){remark}\npad\n"


def _names_of(given: Any) -> Iterator[str]:
    """Expressions for `given`: its path, or the notebook's variables that hold it."""
    if isinstance(given, str | os.PathLike):
        yield repr(os.fspath(given))
    elif given is not None:
        from IPython import get_ipython  # which anywidget brings

        shell = get_ipython()
        variables = dict(shell.user_ns) if shell else {}
        yield from (name for name, value in variables.items() if value is given and not name.startswith("_"))


class _Identifier(str):
    """A name that `pformat` writes without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _with_code(written: Any, part: Any) -> Any:
    """`written`, the JSON of `part`, with an identifier in the place of each Python function."""
    if callable(part) and getattr(part, "__name__", "").isidentifier():
        return _Identifier(part.__name__)
    if isinstance(written, dict) and hasattr(part, "model_dump"):
        parts = part.parts if isinstance(part, Scene) else dict(part)
        return {key: _with_code(value, parts.get(key)) for key, value in written.items()}
    if isinstance(written, list) and isinstance(part, tuple):
        return [_with_code(*pair) for pair in zip(written, part, strict=True)]
    return written
