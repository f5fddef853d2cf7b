"""Controls, described once, and those that page and notebook share: the cards and the slice's.

widgets/basics.py draws them on the page, and assets/pad/controls.js in a notebook.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any, Literal, TypeAlias

from priorpad.core import limits
from priorpad.core.beliefs.kinds import firm_strength, kind_of
from priorpad.core.beliefs.words import describe
from priorpad.core.editing import edits
from priorpad.core.editing.on_slice import scopes
from priorpad.core.scene import AnyScene, Belief
from priorpad.core.scene.places import Slice
from priorpad.core.wording import rounded

from .editor import AnyEditor, History
from .sketch_editor import SketchEditor
from .status import Line

Kind: TypeAlias = Literal[
    "button", "toggle", "text", "number", "count", "slider",
    "menu", "radio", "segments", "pills", "steps", "menu button",  # one of `options`
    "some pills", "some menu",  # a list of them
]  # fmt: skip

VALUE_LABELS = {"low": "At least", "high": "At most", "value": "Value", "tolerance": "Give or take"}
_ODDS = (0.1, 0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_TOLERANCES = (0.25, 0.5, 1, 2, 4)  # as multiples of the usual one
_LOOKS = ("kind", "label", "short", "tip", "disabled", "empty")
# As multiples of the default strength.
_STEPS = {
    0.003: "faint",
    0.01: "slight",
    0.03: "gentle",
    0.1: "moderate",
    0.3: "strong",
    1: "firm",
    3: "rigid",
}


@dataclass(frozen=True)
class Control:
    """One button or field.

    Attributes:
        label: Its name, which is unique on the page unless it has a `key`.
        tip: What it does, in Markdown. Users' words never go in.
        act: Called with the new value, or with nothing by a button.
        options: The values to choose among, by their names, which are plain text.
        empty: What it says while it has no value. A number, or segments, with this can be cleared.
        short: What a notebook calls it where the page shows no label, or only the `icon`.
        key: A control whose key has changed is a new one, which a late click cannot reach.
        is_named_by_user: Its label has the user's own words.
        look: Hints that the page may follow: `icon`, `type`, `step`, `min_value`, `max_value`, `width`,
            and for a radio `captions` and `horizontal`.
    """

    kind: Kind
    label: str
    tip: str
    act: Callable[..., None]
    value: Any = None
    options: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    empty: str | None = None
    short: str | None = None
    key: str = ""
    disabled: bool = False
    is_named_by_user: bool = False
    look: Mapping[str, Any] = field(default_factory=dict)

    @property
    def chosen(self) -> str | None:
        """The name of the option that is its value."""
        return next((name for name, option in self.options.items() if option == self.value), None)


Item: TypeAlias = "Control | Line | list[Item]"  # a list is a row
Panel: TypeAlias = Iterator[Item]


class ControlBoard:
    """Controls for assets/pad/controls.js, where there is no Streamlit to draw them."""

    def __init__(self) -> None:
        self._controls: dict[str, Control] = {}

    def clear(self) -> None:
        """One that was drawn for an earlier scene may mean something else by now."""
        self._controls = {}

    def serialised(self, items: Iterable[Item]) -> list[dict[str, Any]]:
        """With the `id` by which each reports back. Options go by their names."""
        written: list[dict[str, Any]] = []
        for item in items:
            if not isinstance(item, Control):
                written.append({"line": item} if isinstance(item, Line) else {"row": self.serialised(item)})
                continue
            key = repr((item.key or item.label, list(item.options)))
            self._controls[key] = item
            look = {name: getattr(item, name) for name in _LOOKS} | {"captions": item.look.get("captions")}
            value = item.chosen if item.options else item.value
            written.append(look | {"id": key, "options": list(item.options), "value": value})
        return written

    def operate(self, key: str, value: Any) -> None:
        """Does nothing if that control is gone."""
        if (control := self._controls.get(key)) is None:
            return
        if control.kind == "button":
            control.act()
        else:
            control.act(control.options[value] if control.options else value)


def button(
    label: str, tip: str, act: Callable[[], None], icon: str = "", kind: str = "secondary", **more: Any
) -> Control:
    """`icon` is a Material symbol's name, and `kind` is primary, secondary or tertiary."""
    return Control(
        "button", label, tip, act, look={"icon": f":material/{icon}:" if icon else None, "type": kind}, **more
    )


def named(options: Iterable[Any]) -> dict[str, Any]:
    """Options that go by their own text."""
    return {str(option): option for option in options}


def fingerprint(*values: Any) -> str:
    """A key for a control or form that starts afresh when these values change."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


def refused(editor: AnyEditor, origin: str) -> list[Line]:
    """Why the last edit from `origin` was refused, if it was."""
    notice = editor.notice
    return [Line(notice.text, "refusal")] if notice is not None and notice.origin == origin else []


def setting(
    editor: AnyEditor,
    path: str,
    kind: Kind,
    label: str,
    tip: str,
    read: Callable[[Any], Any] = lambda typed: typed,
    also: Mapping[str, Any] | None = None,
    **more: Any,
) -> Control:
    """A control for one key of the scene. A refusal's origin is the path's first step.

    Args:
        path: Such as `seed` or `inference.draws`.
        read: From the control's value to the key's. It may raise InputError.
        also: Other keys of the same part, which are set with it.
        more: Fields of the `Control`. Its value is the key's unless it is given here.
    """
    part, _, name = path.rpartition(".")

    def act(value: Any) -> None:
        def change(scene: AnyScene) -> AnyScene:
            values = {name: read(value), **(also or {})}
            return edits.update(scene, part, **values) if part else edits.change(scene, **values)

        editor.edit(change, part or name)

    if "value" not in more:
        more["value"] = getattr(editor.scene.parts[part] if part else editor.scene, name)
    return Control(kind, label, tip, act, **more)


def undo_buttons(history: History[Any]) -> list[Control]:
    undo_tip = "Take back the last change (Ctrl+Z)."
    redo_tip = "Make it again (Ctrl+Shift+Z)."
    return [
        button("Undo", undo_tip, history.undo, "undo", key="undo", disabled=not history.can_undo),
        button("Redo", redo_tip, history.redo, "redo", key="redo", disabled=not history.can_redo),
    ]


def tool(name: str, key: str, gesture: str, colour: str, hint: str, **more: Any) -> dict[str, Any]:
    """A tool of the pad, for assets/pad/toolbar.js.

    Args:
        name: Picks the icon, comes back in the event, and is its `label` unless that is given.
        key: Its shortcut.
        gesture: How the browser follows the pen.
        more: Such as `keys`, the part of its hint that a touch screen does without.
    """
    return {
        "name": name,
        "label": name,
        "key": key,
        "gesture": gesture,
        "colour": colour,
        "hint": hint,
    } | more


def switch(
    name: str, label: str, tip: str, value: Any, options: Iterable[str], **more: Any
) -> dict[str, Any]:
    """A choice of view in the pad's own bar."""
    return {"name": name, "label": label, "tip": tip, "value": value, "options": list(options)} | more


def is_sliced(editor: AnyEditor) -> bool:
    """Whether the scene has more than the pad can show."""
    return (
        isinstance(editor, SketchEditor)
        and editor.has_pad
        and not (editor.scene.sketchable and editor.cut.is_whole)
    )


def slice_controls(editor: SketchEditor) -> Iterator[Control]:
    """The axes, the category that gets a curve for each label, and where the other inputs are held."""
    cut = editor.cut
    across = cut.along[0]
    up = cut.along[1] if len(cut.along) > 1 else None
    numeric = editor.scene.numeric_names

    def set_across(name: str) -> None:
        editor.move_slice(along=(name, *(other for other in editor.cut.along[1:] if other != name)))

    def set_up(name: str | None) -> None:
        editor.move_slice(along=tuple(filter(None, [editor.cut.along[0], name])))

    def hold(name: str, value: Any) -> None:
        editor.move_slice(at={name: value})

    yield Control("menu", "Across", "The input along the plot.", set_across, across, named(numeric))
    if others := named(name for name in numeric if name != across):
        tip = "A second input makes the plot a map."
        yield Control("menu", "Up", tip, set_up, up, {"(the output)": None} | others)
    groups = named(axis.name for axis in cut.inputs if 2 <= len(axis.categories or ()) <= limits.GROUPS)
    if groups and up is None:
        tip = f"A category of up to {limits.GROUPS} labels. Others are held at one."
        options = {"(none)": None} | groups
        yield Control("menu", "A curve for each", tip, lambda by: editor.move_slice(by=by), cut.by, options)
    for axis in [axis for axis in cut.inputs if axis.name in cut.held]:
        held = partial(
            Control,
            act=partial(hold, axis.name),
            value=cut.held[axis.name],
            key=f"held-{fingerprint(axis)}",
            is_named_by_user=True,
        )
        labels = named(axis.categories or ())
        if axis.name == cut.by:
            yield held(
                "menu", "Drawn values are about", "The group of a new interval or curve.", options=labels
            )
        elif axis.range is None:
            yield held("menu", axis.name, "The label that it is held at.", options=labels)
        else:
            step = float(f"{(axis.range[1] - axis.range[0]) / 20:.1g}")
            yield held("number", axis.name, "The value that it is held at.", look={"step": step})


@dataclass(frozen=True)
class Card:
    """A belief in words, with its controls. How often it holds is live text, in the slot `holds-INDEX`."""

    editor: AnyEditor
    belief: Belief
    number: int

    @property
    def key(self) -> str:
        return fingerprint(self.belief.id)

    @property
    def lines(self) -> list[Line]:
        style = "claim selected" if self.editor.selected == self.belief.id else "claim"
        claim = Line(f"{self.number}. {describe(self.belief, self.editor.scene)}", style)
        return [claim, Line(self.belief.note, "aside")] if self.belief.note else [claim]

    @property
    def firmness(self) -> list[Control]:
        """The controls of its strength or odds, and its switch."""
        belief = self.belief
        name = "strength" if belief.probability is None else "probability"
        steps = _steps(belief, len(self.editor.scene.features))
        label = f"{name.capitalize()} of belief {self.number}"
        tip = "How strongly it is imposed. Edit has the exact strength."
        level = self._field(name, "steps", label, tip, options=steps, short=name, disabled=not belief.enabled)
        tip = "Off, it is still counted, but not imposed."
        return [level, self._field("enabled", "toggle", f"Belief {self.number} is on", tip, short="on")]

    @property
    def sureness(self) -> list[Control]:
        """For a guest, in place of the firmness and the values: a menu of odds, or of a curve's tolerance."""
        belief = self.belief
        label = f"How sure of statement {self.number}"
        if belief.probability is not None:
            odds = _steps(belief, 1)
            return [
                self._field("probability", "menu", label, "The odds that it holds.", options=odds, short="")
            ]
        if belief.tolerance is None:
            return []
        usual = kind_of(belief).starting_values(self.editor.scene)["tolerance"]
        steps = sorted({belief.tolerance, *(float(f"{usual * step:.2g}") for step in _TOLERANCES)})
        options = {f"give or take {rounded(step)}": step for step in steps}
        tip = "How far the truth may well be from your curve."
        return [self._field("tolerance", "menu", label, tip, options=options, short="")]

    @property
    def values(self) -> list[Control]:
        """Fields for its bounds and values, where there is no form to type them into."""
        stated = {
            name: label for name, label in VALUE_LABELS.items() if getattr(self.belief, name) is not None
        }
        return [
            self._field(name, "number", label, "In the output's units.") for name, label in stated.items()
        ]

    @property
    def scope(self) -> list[Control]:
        """A button to its slice if it is out of view, and otherwise the choice of whom it is about."""
        editor = self.editor
        belief = self.belief
        if not isinstance(editor, SketchEditor) or not editor.has_pad:
            return []
        if not editor.cut.shows(belief, editor.scene):
            look = editor.cut.towards(belief, editor.scene)
            tip = f"Belief {self.number} is about another input or group, and still counts here."
            act = partial(editor.look_at, look)
            go = button("Show its slice", tip, act, "visibility", "tertiary", key=f"towards-{self.key}")
            return [go] if Slice.of(editor.scene, look).shows(belief, editor.scene) else []
        offered = scopes(belief, editor.cut) if "only" in kind_of(belief).takes else {}
        tip = "Everyone, one group, or the inputs as they are held here."
        label = f"Whom belief {self.number} is about"
        return (
            [self._field("only", "pills", label, tip, options=offered, short="about")]
            if len(offered) > 1
            else []
        )

    @property
    def delete(self) -> Control:
        def remove() -> None:
            self.editor.edit(lambda scene: edits.remove_belief(scene, self.belief.id or ""))

        label = f"Delete belief {self.number}"
        return button(label, label, remove, "delete", "tertiary", short="Delete", key=f"delete-{self.key}")

    def _field(self, name: str, kind: Kind, label: str, tip: str, **more: Any) -> Control:
        def change(value: Any) -> None:
            self.editor.edit(lambda scene: edits.update_belief(scene, self.belief.id or "", **{name: value}))

        return Control(kind, label, tip, change, getattr(self.belief, name), key=f"{name}-{self.key}", **more)


def cards_of(editor: AnyEditor) -> list[Card]:
    return [Card(editor, editor.scene.beliefs[index], index + 1) for index in editor.shown_beliefs]


def _steps(belief: Belief, inputs: int) -> dict[str, float]:
    """The odds or the strengths λ that a card offers, with the belief's own among them."""
    if (own := belief.probability) is not None:
        steps = {f"{100 * odds:.4g}% sure": odds for odds in sorted({*_ODDS, own})}
        return steps | {f"{100 * own:.4g}% sure": own}
    firm = firm_strength(belief, inputs)
    words = {round(firm * step, 6): word for step, word in _STEPS.items()}
    if belief.strength and belief.strength >= firm and not belief.firm:
        words[belief.strength] = "as typed"  # which many rows can outvote
    words.setdefault(belief.strength or 0.0, "as typed")
    return {word: strength for strength, word in sorted(words.items())}
