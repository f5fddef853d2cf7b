"""One visitor's work on a function: the scene, the pad's slice of it, and the tab that is open under that."""

from contextlib import suppress
from typing import Any

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.errors import InputError
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.stages import prior_waits
from priorpad.core.scene import Scene
from priorpad.core.scene.places import Slice
from priorpad.core.scene.schema import Look

from ..plots.section import View
from ..plots.tables.tabs import REPORT_TABS, page_size, tabs_of
from ..server.jobs import ReportOn
from .editor import Editor


class SketchEditor(Editor[Scene, Model]):
    _speaker: str | None = None
    _slice = Look()
    _cut: tuple[Scene, Look, Slice] | None = None  # the last one, with what it was made of
    # A new number brings the pad, or the open tab, into view.
    pad_revealed = 0
    tab_revealed = 0

    @property
    def has_pad(self) -> bool:
        """False for categories alone, which give no axis. Then there is no `cut`, and a tab is open."""
        return bool(self.scene.numeric_names)

    @property
    def tab(self) -> str | None:
        """The open tab, by the name of its plot."""
        offered = tabs_of(self.model)
        return self._tab if self._tab in offered else None if self.has_pad else offered[0]

    @property
    def first(self) -> int:
        """The index of the first input or belief that the tab shows."""
        return self._first if self._first < page_size(self.model, self.tab)[0] else 0

    def open_tab(self, tab: str | None, first: int = 0) -> None:
        self._tab = tab
        self._first = first
        self.tab_revealed += tab is not None

    @property
    def subjects(self) -> list[Any]:
        """The model, and its report only while a tab needs that."""
        return [self.model, ReportOn(self.model)] if self.tab in REPORT_TABS else [self.model]

    @property
    def speaker(self) -> str | None:
        """The expert to whom new beliefs belong. With none, they belong to all."""
        return self._speaker if self._speaker in _expert_names(self.scene) else None

    def listen_to(self, expert: str | None) -> None:
        self._speaker = expert

    @property
    def cut(self) -> Slice:
        if self._cut is None or self._cut[0] is not self.scene or self._cut[1] is not self._slice:
            self._cut = self.scene, self._slice, Slice.of(self.scene, self._slice)
        return self._cut[2]

    def look_at(self, look: Look) -> None:
        """Take the slice of this view, or leave a notice."""
        try:
            Slice.of(self.scene, look)
        except InputError as error:
            self.refuse(error, "slice")
        else:
            self._slice = Look(along=look.along, by=look.by, at=look.at)
            self.notice = None

    def move_slice(self, **changes: Any) -> None:
        """Change `along`, `by`, or some of `at`."""
        cut = self.cut
        held = (self._slice.at or {}) | changes.pop("at", {})
        kept = {"along": cut.along, "by": cut.by or self._slice.by, "at": held or None}
        self.look_at(Look(**kept | changes))

    @property
    def edits_rows(self) -> bool:
        """Whether a point on the pad is a whole row, and there are few enough to pick one."""
        return self.has_pad and self.cut.is_whole and len(self.model.data) <= limits.SKETCH_ROWS

    @property
    def has_prior(self) -> bool:
        return not prior_waits(self.model)

    def _become(self, scene: Scene) -> None:
        before = _expert_names(self.scene)
        after = _expert_names(scene)
        super()._become(scene)
        self._slice = self._possible(self._slice)
        if self._speaker in before and self._speaker not in after and len(before) == len(after):
            self._speaker = after[before.index(self._speaker)]  # who has been renamed

    def _possible(self, look: Look) -> Look:
        """The view's slice, or as much of it as the scene still allows."""
        for kept in (("along", "by", "at"), ("along", "by"), ("along",)):
            with suppress(InputError):
                Slice.of(self.scene, part := Look(**{key: getattr(look, key) for key in kept}))
                return part
        return Look()

    def last_model(self, key: str) -> dict[str, Any] | None:
        """The keys that the model of this kind last had, in this scene and under these names."""
        for moment in reversed(self._past):
            if moment.view is not None or moment.scene.names != self.scene.names:
                break
            if moment.scene.model.key == key:
                return dict(moment.scene.model.to_dict())
        return None

    def attributed(self, scene: Scene) -> Scene:
        known = {belief.id for belief in self.scene.beliefs}
        for belief in scene.beliefs if self.speaker else ():
            if belief.id and belief.id not in known:
                scene = edits.update_belief(scene, belief.id, expert=self.speaker)
        return scene

    @property
    def view(self) -> View:
        """What was chosen, as far as the scene allows it, or else what suits the scene."""
        pushing = [(b.id != self.selected, i) for i, b in enumerate(self.scene.beliefs) if b.has_reach]
        cut = self.cut if self.has_pad else None
        push = (min(pushing)[1], self.pushed_from) if pushing and cut and cut.is_whole else None
        band = self.band or "function"
        if not len(self.model.data):
            # A prior's mean is often zero everywhere, so one draw says more.
            return View("prior", self.map_layer or "draw", push, band, cut=cut)
        show = self.show or ("both" if cut and len(cut.along) == 2 else "posterior")
        show = show if self.has_prior else "posterior"
        return View(show, self.map_layer or ("draw" if show == "prior" else "mean"), push, band, cut=cut)

    @property
    def choices(self) -> dict[str, Any]:
        return self._pad_choices | {"plot": self.tab, "first": self.first + 1 if self.first else None}

    @property
    def pictured(self) -> Scene:
        look = Look(**self._pad_choices if self.has_pad else self.choices)
        return self.scene.model_copy(update={"view": None if look == Look() else look})

    @property
    def _pad_choices(self) -> dict[str, Any]:
        chosen = {"show": self.show, "map": self.map_layer, "band": self.band}
        chosen |= self._slice.model_dump(exclude_none=True)
        # Without its slice, a table's figure would be of its scores.
        is_table = self.has_pad and (self.scene.tabular or not self.scene.sketchable)
        return chosen | {"along": self.cut.along, "by": self.cut.by} if is_table else chosen

    def _take_view(self, look: Look) -> None:
        self.selected = None
        self._slice = self._possible(look)
        self.show = look.show
        self.map_layer = look.map
        self.band = look.band
        # A scene that asks for an evaluation shows its scores, until its view says otherwise.
        scored = self.scene.evaluation is not None and not look.names_a_slice
        self._tab = look.plot or ("fit" if scored else None)
        self._first = (look.first or 1) - 1
        # They outlive an edit, so that the old picture fades instead of vanishing, but not another scene.
        self.last_draws: dict[str, Draws] = {}
        self.pushed_from: tuple[float, ...] | None = None


def _expert_names(scene: Scene) -> list[str]:
    return [expert.name for expert in scene.experts or ()]
