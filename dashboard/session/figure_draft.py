"""What a figure is made of: views of scenes, and a style. An exported file carries this."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

from pydantic import Field, StrictBool

from priorpad.core import limits
from priorpad.core.errors import InputError, at
from priorpad.core.loading import load_untrusted
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.columns import without_unused_columns
from priorpad.core.scene.fields import Number, Part, ShortText, Whole, within
from priorpad.core.scene.look import Look
from priorpad.core.scene.schema import Version
from priorpad.core.scene.validate import validate

PresetName: TypeAlias = Literal["column", "page", "slide"]
Font: TypeAlias = Literal["sans", "serif", "mono"]
Legend: TypeAlias = Literal["below", "right", "none"]
Carry: TypeAlias = Literal["all", "no-data", "nothing"]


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
_Label = Annotated[str, Field(max_length=200)]


class Style(Part):
    """What is left out comes from the preset."""

    preset: PresetName = "page"
    width_mm: Annotated[Number, within(40, 600)] | None = None
    height_mm: Annotated[Number, within(30, 600)] | None = None
    dpi: Annotated[Whole, within(50, 1_200)] | None = None
    font: Font = "sans"
    font_size: Annotated[Number, within(4, 40)] | None = None
    title: _Label | None = None
    x_label: _Label | None = None
    y_label: _Label | None = None
    legend: Legend = "below"
    hide: Annotated[tuple[_Label, ...], Field(max_length=100)] = ()
    greyscale: StrictBool = False
    columns: Annotated[Whole, within(1, limits.PANELS)] | None = None
    carry: Carry = "all"


class _SavedPin(Part):
    title: ShortText | None = None
    scene: dict[str, Any]


class _FigureFile(Part):
    priorpad: Version = 1
    style: Style = Style()
    panels: Annotated[tuple[_SavedPin, ...], Field(max_length=limits.PANELS)] = ()
    pins: Annotated[tuple[_SavedPin, ...], Field(max_length=limits.PANELS)] = ()
    pins_style: Style | None = None


@dataclass(frozen=True)
class Pin:
    scene: AnyScene  # with its view
    title: str | None = None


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
        """The author's words stay only for another look at the same axes."""
        if self.single and _axes_of(self.single.scene) == _axes_of(scene):
            return replace(self, single=replace(self.single, scene=scene))
        return self._in_front(Draft(self._unworded, single=Pin(scene)))

    def pinned(self, scene: AnyScene) -> "Draft":
        if len(self.pins) == limits.PANELS:
            raise InputError(f"A figure has up to {limits.PANELS} panels.")
        return replace(self.of_pins(), pins=(*self.pins, Pin(scene)))

    def joined(self, opened: "Draft") -> "Draft":
        """A reopened figure leaves the pins alone."""
        if opened.single:
            return self._in_front(opened)
        if self.pins in ((), opened.pins):
            return opened
        return self._in_front(Draft(opened.style, reopened=opened.panels))

    def _in_front(self, other: "Draft") -> "Draft":
        waiting = self.style if self.shows_pins else self.pins_style
        return replace(other, pins=self.pins, pins_style=waiting if self.pins else None)

    @property
    def _unworded(self) -> Style:
        """Sizes and type suit the next figure too. Its title, labels and layers do not."""
        return self.style.model_copy(update={"title": None, "x_label": None, "y_label": None, "hide": ()})

    def restyled(self, **values: Any) -> "Draft":
        return replace(self, style=validate(Style, self.style.model_dump() | values))

    def to_dict(self) -> dict[str, Any]:
        def written(pins: tuple[Pin, ...]) -> list[dict[str, Any]]:
            return [{"title": pin.title, "scene": pin.scene.to_dict()} for pin in pins]

        beside: dict[str, Any] = (
            {} if self.shows_pins and len(self.pins) != 1 else {"pins": written(self.pins)}
        )
        if self.pins_style is not None:
            beside["pins_style"] = self.pins_style.model_dump(mode="json", exclude_none=True)
        style = self.style.model_dump(mode="json", exclude_none=True)
        return {"priorpad": 1, "style": style, "panels": written(self.panels), **beside}

    @classmethod
    def read(cls, document: Mapping[str, Any]) -> "Draft":
        """What `to_dict` wrote. It is not trusted: its scenes may name no file and no code."""
        with at("the figure"):
            written = validate(_FigureFile, document)
            panels = _read_pins(written.panels)
            pins = _read_pins(written.pins)
        pins_are_shown = panels == pins and written.pins_style is None
        if pins_are_shown or (len(panels) != 1 and not pins):
            return cls(written.style, panels)
        if len(panels) == 1:
            return cls(written.style, pins, panels[0], pins_style=written.pins_style)
        return cls(written.style, pins, reopened=panels, pins_style=written.pins_style)

    def carried(self) -> tuple["Draft | None", str]:
        """What the file is to hold, and a sentence that says so."""
        if any(_has_code(pin.scene) for pin in self.panels):
            return None, "A figure cannot carry Python code, so this one cannot be reopened."
        if self.style.carry == "all":
            own = self._alone(tuple(replace(pin, scene=_as_passed_on(pin.scene)) for pin in self.panels))
            return own, "The file carries the scene, data included, so that priorpad can reopen it."
        if self.style.carry == "no-data":
            try:
                panels = tuple(replace(pin, scene=_without_data(pin.scene)) for pin in self.panels)
            except InputError:
                return None, "This scene cannot be stated without its data, so the file carries no scene."
            return self._alone(panels), "The file carries the scene, but not its data."
        return None, "The file carries no scene, and cannot be reopened."

    def _alone(self, panels: tuple[Pin, ...]) -> "Draft":
        return Draft(self.style, panels) if len(panels) > 1 else Draft(self.style, single=panels[0])


def _read_pins(panels: tuple[_SavedPin, ...]) -> tuple[Pin, ...]:
    return tuple(Pin(load_untrusted(panel.scene), panel.title) for panel in panels)


def _axes_of(scene: AnyScene) -> object:
    names = (scene.names, scene.output_name) if isinstance(scene, Scene) else scene.parameter_names
    look = scene.view or Look()
    return names, look.plot, look.axes


def _as_passed_on(scene: AnyScene) -> AnyScene:
    return without_unused_columns(scene) if isinstance(scene, Scene) else scene


def _has_code(scene: AnyScene) -> bool:
    definition = scene.model if isinstance(scene, Scene) else scene.simulator
    return bool(definition and definition.function) or any(callable(belief.guide) for belief in scene.beliefs)


def _without_data(scene: AnyScene) -> AnyScene:
    dropped = ("data", "evaluation") if isinstance(scene, Scene) else ("observed",)
    if not isinstance(scene, Scene) and scene.simulator.builtin is not None:
        raise InputError("a built-in's own observation would take its place.")
    return load_untrusted({key: value for key, value in scene.to_dict().items() if key not in dropped})
