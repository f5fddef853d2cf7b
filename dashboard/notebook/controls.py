"""The cards and the slice's controls, as assets/pad/controls.js draws them.

A control has a `label`, and `options` or a `type` of input with its `value`. Without those it is a button.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from priorpad.core import limits
from priorpad.core.beliefs.kinds import kind_of
from priorpad.core.beliefs.words import describe
from priorpad.core.editing import edits
from priorpad.core.editing.on_slice import scopes
from priorpad.core.scene import Belief

from ..session.editor import AnyEditor
from ..session.firmness import firmness
from ..session.sketch_editor import SketchEditor


class Control(NamedTuple):
    look: dict[str, Any]
    act: Callable[[Any], None]  # with the value, or an option's index


def slice_controls(editor: AnyEditor) -> Iterator[Control]:
    if not isinstance(editor, SketchEditor) or (editor.scene.sketchable and editor.cut.is_whole):
        return
    cut = editor.cut
    across = cut.along[0]
    numeric = editor.scene.numeric_names
    yield _choice("across", {n: n for n in numeric}, across, lambda name: editor.move_slice(along=(name,)))
    ups = {"the output": (across,)} | {name: (across, name) for name in numeric if name != across}
    yield _choice("up", ups, cut.along, lambda along: editor.move_slice(along=along))
    groups = {axis.name: axis.name for axis in cut.inputs if 2 <= len(axis.categories or ()) <= limits.GROUPS}
    if groups and len(cut.along) == 1:
        yield _choice(
            "a curve for each", {"none": None, **groups}, cut.by, lambda name: editor.move_slice(by=name)
        )
    for axis in [axis for axis in cut.inputs if axis.name in cut.held]:
        hold = partial(_hold, editor, axis.name)
        if axis.categories is None:
            yield Control({"label": axis.name, "type": "number", "value": cut.held[axis.name]}, hold)
        else:
            label = "drawn values are about" if axis.name == cut.by else axis.name
            yield _choice(label, {str(each): each for each in axis.categories}, cut.held[axis.name], hold)


def card_title(editor: AnyEditor, belief: Belief, number: int) -> dict[str, Any]:
    return {"claim": f"{number}. {describe(belief, editor.scene)}", "selected": editor.selected == belief.id}


def card_controls(editor: AnyEditor, belief: Belief) -> Iterator[Control]:
    def change(key: str, value: Any) -> None:
        editor.edit(lambda scene: edits.update_belief(scene, belief.id or "", **{key: value}))

    def remove(_: Any) -> None:
        editor.edit(lambda scene: edits.remove_belief(scene, belief.id or ""))

    measure, names = firmness(belief, editor.scene)
    steps = {name: value for value, name in names.items()}
    yield _choice(measure, steps, getattr(belief, measure), partial(change, measure))
    for key, label in {
        "low": "at least",
        "high": "at most",
        "value": "value",
        "tolerance": "give or take",
    }.items():
        if getattr(belief, key) is not None:
            yield Control(
                {"label": label, "type": "number", "value": getattr(belief, key)}, partial(change, key)
            )
    if isinstance(editor, SketchEditor) and not editor.cut.shows(belief, editor.scene):
        yield Control(
            {"label": "Show its slice"}, lambda _: editor.look_at(editor.cut.towards(belief, editor.scene))
        )
    elif isinstance(editor, SketchEditor) and "only" in kind_of(belief).takes:
        offered = scopes(belief, editor.cut)
        offered |= {} if belief.only in offered.values() else {"as it says": belief.only}
        if len(offered) > 1:
            yield _choice("about", offered, belief.only, partial(change, "only"))
    yield Control({"label": "on", "type": "checkbox", "value": belief.enabled}, partial(change, "enabled"))
    yield Control({"label": "Delete"}, remove)


def _choice(label: str, options: dict[str, Any], chosen: Any, act: Callable[[Any], None]) -> Control:
    values = list(options.values())
    look = {
        "label": label,
        "options": list(options),
        "value": values.index(chosen) if chosen in values else -1,
    }
    return Control(look, lambda index: act(values[index]))


def _hold(editor: SketchEditor, name: str, value: Any) -> None:
    editor.move_slice(at={name: value})
