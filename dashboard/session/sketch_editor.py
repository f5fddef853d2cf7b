"""One visitor's work on a function: the scene, the pad's slice of it, and the tab that is open under that."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.editing.answers import with_room_for_intervals
from priorpad.core.editing.plans import plan_of
from priorpad.core.editing.tables import has_given_model, with_model_for_rows
from priorpad.core.errors import InputError
from priorpad.core.findings import Finding
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.stages import prior_waits
from priorpad.core.planning.studies import lacks_noise
from priorpad.core.scene import Scene
from priorpad.core.scene.places import Slice
from priorpad.core.scene.plan import Plan
from priorpad.core.scene.questions import read_question
from priorpad.core.scene.schema import Look
from priorpad.core.scene.subjects import code_of

from ..plots.section import View, shown_beliefs
from ..plots.tables.tabs import REPORT_TABS, page_size, tabs_of
from ..server.jobs import PlanOf, ReportOn, VariantsOf
from .editor import Editor, Source
from .table_file import TableFile


class SketchEditor(Editor[Scene, Model]):
    _speaker: str | None = None
    _slice = Look()
    _cut: tuple[Scene, Look, Slice] | None = None  # the last one, with what it was made of
    # A new number brings the pad, or the open tab, into view.
    pad_revealed = 0
    tab_revealed = 0
    # Whether the scene came with rows other than an example's. Edits leave it, so that the pad holds still.
    opened_on_rows = False
    refused_table: tuple[TableFile, str] | None = None  # the last that was dropped, and the cause
    _table: tuple[Scene, TableFile | None, bool] | None = None  # as `took_table` was last told
    remark: str | None = None  # on what the last edit brought with it
    pending_model: str | None = None  # the key of one that was chosen, but has to be typed before it can run
    picked_model = False
    varied_question: str | None = None  # the one whose sensitivity is shown, if not the last
    suggestion: tuple[Plan | None, str] | None = None  # the last suggested plan, and what it gains

    def __init__(self, scene: Scene, source: Source | None = None, model: Model | None = None) -> None:
        self.left_models: dict[str, Scene] = {}  # by each other model's key, the last scene that had it
        self.typed_priors: dict[str, list[float]] = {}  # the numbers in each parameter's fields
        super().__init__(scene, source, model)

    def took_table(self, file: TableFile | None, *, alone: bool) -> None:
        """Remembers the file of the scene's rows, and whether the scene came from that table `alone`."""
        self._table = self.scene, file, alone

    @property
    def table_file(self) -> TableFile | None:
        """The file of the scene's rows, while they are as it gave them."""
        return self._table[1] if self._table and self._table[0].data == self.scene.data else None

    @property
    def is_only_a_table(self) -> bool:
        """Whether the scene is still as a table gave it, and so holds no work of the visitor's."""
        return self._table is not None and self._table[2] and self._table[0] == self.scene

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
    def decision(self) -> str | None:
        """The drawer "sensitivity" or "plan", if one is open. It takes an open tab's place."""
        return (
            self._tab
            if self._tab == "plan" or (self._tab == "sensitivity" and self.scene.questions)
            else None
        )

    @property
    def plan(self) -> Plan:
        """The scene's, or until its first edit the usual one."""
        return plan_of(self.scene, self.cut if self.has_pad else None)

    @property
    def subjects(self) -> list[Any]:
        """The model, and what goes on from its run, as far as the screen needs that."""
        model = self.model
        found: list[Any] = [model, *([ReportOn(model)] if self.tab in REPORT_TABS else [])]
        if self.decision == "plan" and not lacks_noise(model, self.plan):
            found.append(PlanOf(model, self.plan.model_dump_json()))
        if self.scene.questions and (self.decision == "sensitivity" or model.family.priors):
            found.append(VariantsOf(model, self.decision == "sensitivity"))
        return found

    def ask(self, question: str) -> None:
        def with_it(scene: Scene) -> Scene:
            read_question(question, scene)  # so that a refusal does not begin with its place in the list
            return edits.change(
                scene, questions=list(dict.fromkeys([*(scene.questions or ()), question.strip()]))
            )

        if question.strip():
            self.edit(with_it, "question")

    def take_remedy(self, key: object, findings: Iterable[Finding]) -> None:
        """The button beside a question, which takes it away, comes this way too."""
        match key:
            case ["question", str(text)]:
                self.edit(
                    lambda scene: edits.change(
                        scene, questions=[each for each in scene.questions or () if each != text] or None
                    )
                )
            case _:
                super().take_remedy(key, findings)

    @property
    def speaker(self) -> str | None:
        """The expert to whom new beliefs belong. With none, they belong to all."""
        return self._speaker if self._speaker in _expert_names(self.scene) else None

    def listen_to(self, expert: str | None) -> None:
        self._speaker = expert
        self.selected = None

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

    def open(self, read: Callable[[], Scene], origin: str = "pad", source: Source | None = None) -> None:
        """The `left_models` outlast new rows and further inputs, but not a scene about other things."""
        before = self.scene
        super().open(read, origin, source)
        if before.output_name != self.scene.output_name or not set(before.names) <= set(self.scene.names):
            self.left_models = {}

    def _become(self, scene: Scene) -> None:
        before = _expert_names(self.scene)
        after = _expert_names(scene)
        left = self.scene
        super()._become(scene)
        self.remark = None
        if scene.model.key != left.model.key:
            self.pending_model = None
            self.left_models.pop(scene.model.key, None)
            if not has_given_model(left) or any(axis.period for axis in left.inputs):
                self.left_models[left.model.key] = left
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

    @property
    def keeps_model(self) -> bool:
        """Whether its model stays when rows come, even if it is the default."""
        return self.picked_model or self.source.place is not None

    def edit(self, change: Callable[[Scene], Scene], origin: str = "pad", drag: object = None) -> None:
        """The first row that is added by hand brings the model for rows, as a table does."""
        before = self.scene

        def with_its_model(scene: Scene) -> Scene:
            after = change(scene)
            after = with_room_for_intervals(scene, after) if after.ask else after
            gains_rows = scene.data is None and after.data is not None and after.model == scene.model
            if gains_rows and not (self.keeps_model or scene.model.for_rows) and has_given_model(scene):
                return with_model_for_rows(after)
            return after

        super().edit(with_its_model, origin, drag)
        if before.data is None and self.scene.data is not None and self.scene.model.key != before.model.key:
            self.remark = (
                f"The rows get {self.scene.model.noun}, in place of {before.model.noun}. Model changes that."
            )

    @property
    def shown_beliefs(self) -> list[int]:
        return shown_beliefs(self.scene, self.speaker)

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
        questions = self.scene.questions or ()
        speaker = self.speaker if self.scene.has_a_crowd else None
        if not len(self.model.data):
            # A prior's mean is often zero everywhere, so one draw says more.
            return View(
                "prior", self.map_layer or "draw", push, band, cut=cut, speaker=speaker, questions=questions
            )
        subject = None if self._subject is None else code_of(self._subject_labels, self._subject)
        show = self.show or ("both" if cut and len(cut.along) == 2 else "posterior")
        show = show if self.has_prior else "posterior"
        return View(
            show,
            self.map_layer or ("draw" if show == "prior" else "mean"),
            push,
            band,
            cut=cut,
            subject=subject,
            speaker=speaker,
            questions=questions,
        )

    @property
    def _subject_labels(self) -> list[Any]:
        """Those of the column that has most."""
        pooling = self.model.pooling
        return self.model.data.subject_labels[pooling.inner.index] if pooling else []

    def show_subject(self, index: int | None) -> None:
        self._subject = None if index is None else self._subject_labels[index]

    @property
    def choices(self) -> dict[str, Any]:
        return self._pad_choices | {
            "plot": self.decision or self.tab,
            "first": self.first + 1 if self.first else None,
        }

    @property
    def pictured(self) -> Scene:
        look = Look(**self._pad_choices if self.has_pad else self.choices)
        return self.scene.model_copy(update={"view": None if look == Look() else look})

    @property
    def _pad_choices(self) -> dict[str, Any]:
        chosen = {"show": self.show, "map": self.map_layer, "band": self.band, "subject": self._subject}
        chosen |= {"speaker": self.speaker}
        chosen |= self._slice.model_dump(exclude_none=True)
        # Without its slice, a table's figure would be of its scores.
        is_table = self.has_pad and (self.scene.tabular or not self.scene.sketchable)
        return chosen | {"along": self.cut.along, "by": self.cut.by} if is_table else chosen

    def _take_view(self, look: Look) -> None:
        given, place = self.source
        is_given = given.data == self.scene.data if isinstance(given, Scene) else place is not None
        self.opened_on_rows = self.scene.data is not None and not is_given
        self.refused_table = None
        self.pending_model = None
        self.picked_model = False
        self.selected = None
        self._slice = self._possible(look)
        self.show = look.show
        self.map_layer = look.map
        self.band = look.band
        self._subject = look.subject
        self._speaker = look.speaker
        # A scene that asks for an evaluation shows its scores, until its view says otherwise.
        scored = self.scene.evaluation is not None and not look.names_a_slice
        self._tab = look.plot or ("fit" if scored else None)
        self._first = (look.first or 1) - 1
        # They outlive an edit, so that the old picture fades instead of vanishing, but not another scene.
        self.last_draws: dict[str, Draws] = {}
        self.pushed_from: tuple[float, ...] | None = None


def _expert_names(scene: Scene) -> list[str]:
    return [expert.name for expert in scene.experts or ()]
