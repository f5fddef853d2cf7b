"""What a figure is made of, views of scenes and a style, and its history. An exported file carries this."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

from pydantic import Field, StrictBool

from priorpad.core import limits
from priorpad.core.errors import InputError, at
from priorpad.core.loading import load_untrusted
from priorpad.core.loading.migrations import migrated_figure
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.fields import Number, Part, ShortText, Whole, validate, within
from priorpad.core.scene.schema import FORMAT_VERSION, Look, Version

from .editor import History

PresetName: TypeAlias = Literal["column", "page", "slide"]
Font: TypeAlias = Literal["sans", "serif", "mono"]
Legend: TypeAlias = Literal["below", "right", "none"]
Carry: TypeAlias = Literal["shown", "all", "no-data", "nothing"]


class Preset(NamedTuple):
    label: str
    width_mm: float
    height_mm: float  # of one row of panels
    font_size: float
    dpi: int
    columns: int


PRESETS: dict[PresetName, Preset] = {
    "column": Preset("paper column", 85, 70, 7, 600, 1),
    "page": Preset("full page", 175, 95, 8, 300, 3),
    "slide": Preset("slide", 338.7, 190.5, 18, 144, 3),
}
_NO_WORDS: dict[str, Any] = {"title": None, "hide": ()}
_Label = Annotated[str, Field(max_length=200)]


class Style(Part):
    """A figure's sizes, type, title and layers. Sizes that are left out come from the preset."""

    preset: PresetName = "page"
    width_mm: Annotated[Number, within(40, 600)] | None = None
    height_mm: Annotated[Number, within(30, 600)] | None = None
    dpi: Annotated[Whole, within(50, 1_200)] | None = None
    font: Font = "sans"
    font_size: Annotated[Number, within(4, 40)] | None = None
    title: _Label | None = None
    legend: Legend = "below"
    hide: Annotated[tuple[_Label, ...], Field(max_length=100)] = ()
    greyscale: StrictBool = False
    columns: Annotated[Whole, within(1, limits.PANELS)] | None = None
    carry: Carry = "shown"


class _Labels(Part):
    x_label: _Label | None = None
    y_label: _Label | None = None


class _SavedPin(_Labels):
    title: ShortText | None = None
    scene: dict[str, Any]
    rows_left_out: StrictBool = False


class _FigureFile(Part):
    priorpad: Version = FORMAT_VERSION
    style: Style = Style()
    panels: Annotated[tuple[_SavedPin, ...], Field(max_length=limits.PANELS)] = ()
    pins: Annotated[tuple[_SavedPin, ...], Field(max_length=limits.PANELS)] = ()
    pins_style: Style | None = None


@dataclass(frozen=True)
class Pin:
    """One panel of a figure: a scene with its view, and the author's words."""

    scene: AnyScene  # with its view
    title: str | None = None
    rows_left_out: bool = False  # by the file that it came in, so that it is a prior alone
    x_label: str | None = None
    y_label: str | None = None

    @property
    def words(self) -> list[str]:
        return list(filter(None, [self.title, self.x_label, self.y_label]))

    def labelled(self, **labels: Any) -> "Pin":
        """With a new `x_label` or `y_label`."""
        return replace(self, **validate(_Labels, labels).model_dump(include=set(labels)))

    def showing(self, scene: AnyScene) -> "Pin":
        """With the same words, for another view."""
        return replace(self, scene=scene, rows_left_out=False)


@dataclass(frozen=True)
class Draft:
    """`pins` are kept for a figure of several views. `single`, or a `reopened` figure, goes before them."""

    style: Style = Style()  # noqa: RUF009 (immutable)
    pins: tuple[Pin, ...] = ()
    single: Pin | None = None
    reopened: tuple[Pin, ...] = ()
    pins_style: Style | None = None  # while they are not what is shown

    @property
    def panels(self) -> tuple[Pin, ...]:
        return (self.single,) if self.single else self.reopened or self.pins

    @property
    def shows_pins(self) -> bool:
        return not (self.single or self.reopened)

    def with_panels(self, panels: list[Pin]) -> "Draft":
        """With these in place of the panels that are shown."""
        if self.shows_pins:
            return replace(self, pins=tuple(panels), style=self.style if panels else self._unworded)
        if not panels:
            return self.of_pins()
        return replace(self, single=panels[0]) if self.single else replace(self, reopened=tuple(panels))

    def of_pins(self) -> "Draft":
        """The figure of the pinned views, in their own style."""
        return self if self.shows_pins else Draft(self.pins_style or self._unworded, self.pins)

    def of_view(self, scene: AnyScene) -> "Draft":
        """A figure of this one view. The author's labels stay only if it has the same axes."""
        if self.single and _axes_of(self.single.scene) == _axes_of(scene):
            return replace(self, single=self.single.showing(scene))
        return self._in_front(Draft(self._unworded, single=Pin(scene)))

    def pinned(self, scene: AnyScene) -> "Draft":
        """With this view pinned. Its figure passes its labels to the pins, or if they clash stays shown."""
        if len(self.pins) == limits.PANELS:
            raise InputError(f"A figure has up to {limits.PANELS} panels.")
        style = self.of_pins().style
        words = {key: getattr(self.style, key) for key in _NO_WORDS if getattr(self.style, key)}
        is_same_view = self.single is not None and _axes_of(self.single.scene) == _axes_of(scene)
        if is_same_view and all(getattr(style, key) in (_NO_WORDS[key], own) for key, own in words.items()):
            return Draft(style.model_copy(update=words), (*self.pins, self.panels[0].showing(scene)))
        pins = Draft(style, (*self.pins, Pin(scene)))
        is_worded = bool(words) or any(pin.words for pin in self.panels)
        return pins._in_front(self) if self.reopened or (self.single and is_worded) else pins

    def joined(self, opened: "Draft") -> "Draft":
        """After opening a figure's file: that figure is shown, and the pins are kept."""
        if opened.single:
            return self._in_front(opened)
        if self.pins in ((), opened.pins):
            return opened
        return self._in_front(Draft(opened.style, reopened=opened.panels))

    def _in_front(self, other: "Draft") -> "Draft":
        """`other` as the figure that is shown, with this draft's pins kept behind it."""
        waiting = self.style if self.shows_pins else self.pins_style
        return replace(other, pins=self.pins, pins_style=waiting if self.pins else None)

    @property
    def _unworded(self) -> Style:
        """The style for the next figure: without a title, hidden layers, or carrying all rows."""
        carry = "shown" if self.style.carry == "all" else self.style.carry
        return self.style.model_copy(update=_NO_WORDS | {"carry": carry})

    def changed(self, change: Callable[[Pin], Pin]) -> "Draft":
        """With the change made to each of its views, shown or not."""
        return replace(
            self,
            pins=tuple(map(change, self.pins)),
            single=self.single and change(self.single),
            reopened=tuple(map(change, self.reopened)),
        )

    @property
    def missing_rows(self) -> str | None:
        """What to tell someone who reopens it, if it came without some rows."""
        if not any(pin.rows_left_out for pin in self.panels):
            return None
        return "The figure came without its rows, so it reopens with the prior alone."

    def restyled(self, **values: Any) -> "Draft":
        """With these keys of its style. An `x_label` or a `y_label` goes to the first panel."""
        labels = {key: values.pop(key) for key in _Labels.model_fields if key in values}
        draft = self.with_panels([self.panels[0].labelled(**labels), *self.panels[1:]]) if labels else self
        return replace(draft, style=validate(Style, self.style.model_dump() | values))

    def to_dict(self) -> dict[str, Any]:
        def written(pins: tuple[Pin, ...]) -> list[dict[str, Any]]:
            return [
                {"title": pin.title, "scene": pin.scene.to_dict()}
                | {
                    key: value
                    for key in ("rows_left_out", "x_label", "y_label")
                    if (value := getattr(pin, key))
                }
                for pin in pins
            ]

        beside: dict[str, Any] = (
            {} if self.shows_pins and len(self.pins) != 1 else {"pins": written(self.pins)}
        )
        if self.pins_style is not None:
            beside["pins_style"] = self.pins_style.model_dump(mode="json", exclude_none=True)
        style = self.style.model_dump(mode="json", exclude_none=True)
        return {"priorpad": FORMAT_VERSION, "style": style, "panels": written(self.panels), **beside}

    @classmethod
    def read(cls, document: Mapping[str, Any]) -> "Draft":
        """What `to_dict` wrote. It is not trusted: its scenes may name no file and no code."""
        with at("the figure"):
            written = validate(_FigureFile, migrated_figure(dict(document)))
            panels = _read_pins(written.panels)
            pins = _read_pins(written.pins)
        pins_are_shown = panels == pins and written.pins_style is None
        if pins_are_shown or (len(panels) != 1 and not pins):
            return cls(written.style, panels)
        if len(panels) == 1:
            return cls(written.style, pins, panels[0], pins_style=written.pins_style)
        return cls(written.style, pins, reopened=panels, pins_style=written.pins_style)


def _read_pins(panels: tuple[_SavedPin, ...]) -> tuple[Pin, ...]:
    return tuple(Pin(load_untrusted(panel.scene), **panel.model_dump(exclude={"scene"})) for panel in panels)


def _axes_of(scene: AnyScene) -> object:
    names = (scene.names, scene.output_name) if isinstance(scene, Scene) else scene.parameter_names
    look = scene.view or Look()
    return names, look.plot, look.axes


class Drafts(History[Draft]):
    """The figure under edit."""

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self.draft = draft

    def change(self, draft: Draft) -> None:
        """Take this draft, as one undo step. Undo never leads back to an empty figure."""
        if draft == self.draft:
            return
        if self.draft.panels:
            self._past.append(self.draft)
        self._future.clear()
        self.draft = draft

    def _step(self, towards: deque[Draft], away: deque[Draft]) -> None:
        if towards:
            away.append(self.draft)
            self.draft = towards.pop()
