"""A model as one view shows it: the slice's axes, and the beliefs, rows and experts as they fall on those."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any, Literal, ParamSpec, TypeVar, cast
from weakref import ref

import numpy as np
from cachetools import LRUCache, cached

from priorpad.core import limits
from priorpad.core.arrays import Floats, Mask
from priorpad.core.beliefs.field import Field
from priorpad.core.beliefs.guides import unit
from priorpad.core.checks.nearness import distances
from priorpad.core.errors import InputError
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.regions import Area, Patch
from priorpad.core.scene import AnyScene, Rows, Scaling, Scene
from priorpad.core.scene.places import Slice, find_input, labels_of
from priorpad.core.scene.schema import Band, MapLayer, Show

from .marks import Dash, Marker, Points
from .style import GroupStyle, Palette, expert_style, group_name, group_style

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

_KEPT = 32
# The opacity of rows up to each distance from the slice.
_FADING = {0.4: 1.0, 0.8: 0.5, 1.2: 0.25, np.inf: 0.12}
_LARGEST = 20
_SMALLEST = 6
_FEW = 100
_CROWD = 1_000


def memoised(function: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """Memoised for the last few positional arguments, without keeping their models and draws alive.

    Whoever asks for one that is being drawn waits for it.
    """
    wrap = cached(LRUCache(_KEPT), key=lambda *given: _weakly(given), condition=threading.Condition())
    return cast(Callable[Arguments, Drawn], wrap(function))


def _weakly(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(_weakly, value))
    return ref(value) if isinstance(value, Model | Draws) else value


@dataclass(frozen=True)
class View:
    """The choices that decide how the pad draws a scene."""

    show: Show
    map_layer: MapLayer  # for two inputs
    push: tuple[int, tuple[float, ...] | None] | None = None  # which belief's to show, and from where
    band: Band = "function"
    ask_at: tuple[float, ...] | None = None  # the place of the next question, which only the page marks
    cut: Slice | None = None  # left out, the scene's usual one
    subject: int | None = None  # the index of one whose own curve is shown, in the column that has most
    speaker: str | None = None  # in a crowd, the one expert whose own beliefs are shown
    questions: tuple[str, ...] = ()  # whose answers are marked
    printed: bool = False  # with fewer and fainter draws, as paper has no room for more

    @property
    def main(self) -> Literal["prior", "posterior"]:
        return "prior" if self.show == "prior" else "posterior"

    @property
    def distributions(self) -> tuple[str, ...]:
        return ("prior", "posterior") if self.show == "both" else (self.show,)


@dataclass(frozen=True, eq=False)
class Section:
    """A model on one slice of its inputs."""

    model: Model
    cut: Slice
    apart: str | None = None  # a category whose other labels have panels of their own
    speaker: str | None = None  # as a `View` has it

    @classmethod
    def of(cls, model: Model, cut: Slice | None = None, speaker: str | None = None) -> "Section":
        return cls(model, cut or Slice.of(model.scene), speaker=speaker)

    @cached_property
    def scene(self) -> Scene:
        """The scene with only the slice's axes for its inputs."""
        return self.cut.flat(self.model.scene)

    @cached_property
    def scaling(self) -> Scaling:
        return self.scene.input_scaling

    @property
    def fields(self) -> dict[int, Field]:
        """The fields of the beliefs that show here, on the axes alone, by the beliefs' numbers."""
        return _fields(self.model, self.cut, self.speaker)

    def ticks(self, count: int) -> Floats:
        """Where to draw the function, as (count or more, axes) in the user's units.

        They are closer where the rows crowd, and more where the function is fine.
        """
        warp = self.model.units.warp
        count = max(self.model.family.tick_count(each, count) for each in self.cut.columns)
        return self.scaling.to_user(np.column_stack([warp.ticks(each, count) for each in self.cut.columns]))

    def groups_in_words(self, field: Field) -> str:
        """Such as " (treated)", where a belief is about some of the curves only."""
        by = self.cut.by
        belief = field.belief
        stated = (getattr(belief.region, "box", None) or {}) | (belief.only or belief.at or {})
        if by is None or by not in stated:
            return ""
        return f" ({', '.join(map(str, labels_of(find_input(self.cut.inputs, by), stated[by])))})"

    def places(self, rows: Rows) -> Floats:
        """The rows' values on the slice's axes, as (rows, axes)."""
        return rows.x[:, self.cut.columns]

    @property
    def fades(self) -> bool:
        return bool(self.cut.held.keys() - {self.cut.by, self.apart})

    def by_nearness(self, rows: Rows) -> Iterator[tuple[Mask, float]]:
        """The rows in a few classes with their opacities, the faintest first."""
        if not self.fades or not len(rows):
            yield np.ones(len(rows), dtype=bool), 1.0
            return
        classes = np.searchsorted(list(_FADING), distances(self.model, self.cut, rows))
        for index in np.unique(classes)[::-1]:
            yield classes == index, list(_FADING.values())[index]


def shown_beliefs(scene: AnyScene, speaker: str | None) -> list[int]:
    """The indices of all, or in a crowd of those that are everybody's or the speaker's."""
    is_crowd = isinstance(scene, Scene) and scene.has_a_crowd
    return [
        index for index, each in enumerate(scene.beliefs) if not is_crowd or each.expert in (None, speaker)
    ]


@memoised
def _fields(model: Model, cut: Slice, speaker: str | None) -> dict[int, Field]:
    numbered = {index + 1: model.fields[index] for index in shown_beliefs(model.scene, speaker)}
    if cut.is_whole:
        return numbered
    scaling = model.space.scaling
    origin = scaling.to_user(np.zeros(len(model.space.names)))[None, cut.columns]
    bases = [scaling.to_scaled(group.features(origin))[0] for group in cut.groups.values()]
    flat = {
        n: _flattened(field, cut.columns, bases)
        for n, field in numbered.items()
        if cut.shows(field.belief, model.scene)
    }
    return {number: field for number, field in flat.items() if field is not None}


def _flattened(field: Field, columns: list[int], bases: list[Floats]) -> Field | None:
    """A field on the slice's axes, or None if it misses them. `bases` are each group's scaled features."""
    off_axes = ~np.isin(np.arange(len(bases[0])), columns)
    compared = "by" in (field.belief.model_extra or {})
    patches = []
    base = bases[0]
    for patch in field.area.patches:
        within = [np.clip(each, patch.low, patch.high) for each in bases]
        met = [
            near
            for near, each in zip(within, bases, strict=True)
            if compared or np.allclose(near[off_axes], each[off_axes])
        ]
        if met:
            base = met[0]
            test = patch.test and partial(_lifted, patch.test, base, columns)
            patches.append(Patch(patch.low[columns], patch.high[columns], test))
    rows = None if field.area.rows is None else field.area.rows[:, columns]
    if rows is not None and not (field.belief.at or field.belief.curve) and np.ptp(rows, axis=0).all():
        patches.append(Patch(rows.min(axis=0), rows.max(axis=0)))
        rows = None
    try:
        area = Area(patches, rows)
    except InputError:  # it is empty here
        return None
    return replace(field, area=area, read=partial(_read, field, base, columns))


def _lifted(function: Callable[[Floats], Any], base: Floats, columns: list[int], points: Floats) -> Any:
    whole = np.tile(base, (len(points), 1))
    whole[:, columns] = points
    return function(whole)


def _read(field: Field, base: Floats, columns: list[int], points: Floats) -> tuple[Floats, Mask]:
    directions, level = _lifted(field.read, base, columns, points)
    return unit(directions[:, columns]), level


def heights(rows: Rows, scene: Scene) -> Floats:
    """Each row's height on the plot, as (rows,). On a log axis a count of 0 stands at the foot."""
    if scene.output.scale != "log":
        return rows.observed
    return np.where(rows.y > 0, rows.observed, scene.output_scaling.to_user(-0.96))


def marker_sizes(rows: Rows, usual: float) -> float | Floats:
    """One size for all rows, or sizes whose areas follow the trials or the exposure."""
    if not len(rows) or not np.ptp(rows.size):
        return usual
    return np.asarray(np.maximum(_LARGEST * np.sqrt(rows.size / rows.size.max()), _SMALLEST))


def rows_name(rows: Rows, scene: Scene, usual: str = "data") -> str:
    if rows.error is not None:
        return f"{usual} ± {scene.output.error_column}"
    return f"{usual}, sized by {scene.output.size_column}" if len(rows) and np.ptp(rows.size) else usual


def faded_name(name: str, section: Section) -> str:
    return f"{name}, fainter when further from this slice" if section.fades else name


def row_marks(section: Section, palette: Palette, some: Rows | None = None) -> Iterator[Points]:
    """The rows, or `some` of them, on a plot of one input. Each group has its colour and symbol."""
    scene = section.scene
    by = section.cut.by
    rows = (section.model.data if some is None else some).sample(limits.SKETCH_ROWS)
    x = section.places(rows)[:, 0]
    y = heights(rows, scene)
    sizes = np.broadcast_to(marker_sizes(rows, 4 if len(rows) > _CROWD else 8), len(rows))
    # A few rows would be lost among curves of their own colour.
    edge = palette.ink if by and len(rows) <= _FEW else palette.paper
    off_axis = (rows.y == 0) & (scene.output.scale == "log")
    groups = rows.compact[:, section.model.scene.names.index(by)] if by else np.zeros(len(rows))
    classes = list(section.by_nearness(rows))
    name = faded_name(rows_name(rows, scene), section)
    explained: set[str] = set()
    marks = []
    for (near, opacity), (index, label) in product(classes[::-1], enumerate(section.cut.groups)):
        style = group_style(index, palette) if by else GroupStyle(palette.ink, "solid", "circle")
        own = f"{group_name(by, label)}: rows" if by else name
        for part, symbol, words in (
            (~off_axis, style.symbol, own),
            (off_axis, "open diamond", "a count of 0"),
        ):
            if (chosen := part & near & (groups == index)).any():
                size = sizes[chosen] if np.ptp(sizes) else float(sizes[0])
                outline = style.colour if symbol.startswith("open") else edge
                marker = Marker(style.colour, size, symbol, outline, 1)
                first = words not in explained
                marks.append(
                    Points(
                        x[chosen],
                        y[chosen],
                        marker,
                        _error_bars(rows[chosen], scene),
                        name=words,
                        in_legend=first,
                        layer="data",
                        group=group_name(by, label) if by and words == own else "",
                        group_colour=style.colour,
                        opacity=opacity,
                    )
                )
                explained.add(words)
    yield from marks[::-1] if len(classes) > 1 else marks
    if by and len(rows) and name != "data":
        nowhere = np.full(1, np.nan)
        yield Points(nowhere, nowhere, Marker(palette.ink, 8), name=name, layer="data", opacity=0.4)


def _error_bars(rows: Rows, scene: Scene) -> tuple[Floats, Floats] | None:
    """One standard error to either side."""
    if rows.error is None:
        return None
    if scene.output.scale == "log":
        return -rows.y * np.expm1(-rows.error), rows.y * np.expm1(np.minimum(rows.error, 30))
    return rows.error, rows.error


def expert_styles(section: Section, draws: Draws, palette: Palette) -> Iterator[tuple[Draws, str, str, Dash]]:
    """For each expert in a pool, or the speaker in a crowd: their draws, legend entry, colour and dash."""
    scene = draws.model.scene
    names = [section.speaker] if scene.has_a_crowd else [expert.name for expert in scene.experts or ()]
    for name, (share, own) in [pair for pair in draws.pooled.items() if pair[0] in names]:
        # Until a posterior is done, its shares are still the stated ones.
        label = f"{name}, {share:.0%} given the data" if draws.has_data and draws.done else name
        yield own, label, *expert_style(names.index(name), palette)
