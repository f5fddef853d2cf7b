"""Teaching: the modes for presenting and embedding, and lessons, whose steps are scenes with a task."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StrictBool

from priorpad.assets import ROOT
from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.errors import InputError, at, quote, suggest
from priorpad.core.loading import builtin_scenes, load_untrusted
from priorpad.core.loading.files import parse_json
from priorpad.core.scene import AnyScene, Belief, Scene
from priorpad.core.scene.fields import Note, Part, ShortText, validate
from priorpad.core.scene.passing_on import as_passed_on
from priorpad.core.scene.schema import FORMAT_VERSION, Version

from ..server.models import model_of

CONTROLS = {
    "tools": "Drawing tools",
    "views": "Switches between views",
    "beliefs": "Beliefs' cards",
    "typing": "Typing beliefs and simulators",
    "data": "Data",
    "network": "Model",
    "sampler": "Sampler",
    "diagnostics": "Feedback and diagnostics",
    "undo": "Undo and redo",
}
USUAL = ("tools", "views", "beliefs", "undo")
_SETTINGS = ("smooth", "network", "inference", "output", "evaluation")
FOLDER = ROOT / "lessons"


@dataclass(frozen=True)
class Mode:
    kind: Literal["work", "present", "embed"] = "work"
    controls: tuple[str, ...] = USUAL

    def shows(self, control: str) -> bool:
        """Whether a control is shown. One that has no name in `CONTROLS` is shown only while working."""
        return self.kind == "work" or control in self.controls

    @property
    def query(self) -> dict[str, str]:
        chosen = {} if set(self.controls) == set(USUAL) else {"controls": ".".join(self.controls) or "none"}
        return {} if self.kind == "work" else {"mode": self.kind, **chosen}

    @classmethod
    def of(cls, kind: str | None, controls: str | None) -> "Mode":
        chosen = USUAL if controls is None else tuple(c for c in CONTROLS if c in controls.split("."))
        return cls("present" if kind == "present" else "embed" if kind == "embed" else "work", chosen)


def _control(name: str) -> str:
    if name not in CONTROLS:
        raise ValueError(f"there is no control {quote(name)}. {suggest(name, CONTROLS)}")
    return name


class LessonStep(Part):
    title: ShortText
    text: Note
    task: Note | None = None
    controls: tuple[Annotated[str, AfterValidator(_control)], ...] = ()  # what the task needs when presenting
    scene: Any = None  # written out, or a built-in's name; left out, the step before's
    change: dict[str, Any] = Field(default_factory=dict)
    keep: StrictBool = False  # whether what the student drew in the step before comes along


class _LessonFile(Part):
    priorpad: Version = FORMAT_VERSION
    kind: Literal["lesson"] = "lesson"
    title: ShortText
    summary: Note | None = None
    recap: Note | None = None  # shown after the last step
    steps: Annotated[tuple[LessonStep, ...], Field(min_length=1, max_length=limits.LESSON_STEPS)]


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str | None  # of a built-in one
    written: _LessonFile
    scenes: tuple[AnyScene, ...]

    @property
    def text(self) -> str:
        """The lesson as the text of a JSON file."""
        written = self.written.model_dump(mode="json", exclude_defaults=True)
        start = {"priorpad": self.written.priorpad, "kind": "lesson"}
        return json.dumps(start | written, indent=2, ensure_ascii=False)

    @cached_property
    def passed_on(self) -> "Lesson":
        """The lesson without hidden rows and unused columns. If any go, each step is written out whole."""
        scenes = tuple(map(as_passed_on, self.scenes))
        if scenes == self.scenes:
            return self
        steps = tuple(
            step.model_copy(update={"scene": scene.to_dict(), "change": {}})
            for step, scene in zip(self.written.steps, scenes, strict=True)
        )
        return Lesson(self.name, self.written.model_copy(update={"steps": steps}), scenes)


@dataclass(frozen=True)
class LessonPlace:
    lesson: Lesson
    step: int  # from 0


def is_lesson(document: Mapping[str, Any]) -> bool:
    return bool(document["kind"] == "lesson") if "kind" in document else "steps" in document


def read_lesson(document: Mapping[str, Any], name: str | None = None) -> Lesson:
    """A lesson from its JSON. Its scenes may name no file and no code. `name` marks a built-in one."""
    try:
        written = validate(_LessonFile, document)
    except InputError as error:
        raise InputError(
            re.sub(r"^steps\[(\d+)]\.?", lambda found: f"step {int(found[1]) + 1}, ", str(error)).replace(
                ", :", ":"
            )
        ) from None
    scenes = []
    current: Any = None
    for index, step in enumerate(written.steps):
        with at(f"step {index + 1}"):
            current = current if step.scene is None else _written_out(step.scene)
            if current is None:
                raise InputError("the first step needs a scene.")
            current = _changed(current, step.change)
            scenes.append(load_untrusted({"priorpad": written.priorpad} | current))
            if name is None:  # what only building its model shows must not wait for the class
                model_of(edits.self_contained(scenes[-1].model_copy(update={"view": None})))
            if step.keep and not (index and _axes(scenes[-2]) == _axes(scenes[-1])):
                raise InputError("keep: that needs a step before it, with the same inputs and output.")
    return Lesson(name, written, tuple(scenes))


def _axes(scene: AnyScene) -> object:
    return (scene.features, scene.output_name) if isinstance(scene, Scene) else scene.features


def with_drawing(given: AnyScene, before: AnyScene, drawn: AnyScene) -> AnyScene:
    """A step's scene, with what the student has `drawn` on the scene of the step `before`.

    That is their beliefs, and their points unless the step brings rows of its own.
    """

    def bare(scene: AnyScene) -> list[Belief]:
        return [belief.model_copy(update={"id": None}) for belief in scene.beliefs]

    theirs = [belief for belief in bare(drawn) if belief not in bare(before)]
    # One that they have moved or deleted does not come back.
    ours = [belief for belief in bare(given) if belief in bare(drawn) or belief not in bare(before)]
    parts = {}
    for key in ("data", "experts"):
        if given.parts.get(key) == before.parts.get(key) != drawn.parts.get(key):
            parts[key] = drawn.to_dict().get(key)
    beliefs = [*ours, *(belief for belief in theirs if belief not in ours)]
    return edits.with_beliefs(given, beliefs, **parts) if parts or beliefs != bare(given) else given


def lesson_names() -> list[str]:
    """The built-in lessons, in the order of their files' numbers."""
    numbered = [path.stem.split("-", 1) for path in FOLDER.glob("*.json")]
    return [name for _, name in sorted(numbered, key=lambda pair: int(pair[0]))]


def following(lesson: Lesson) -> Lesson | None:
    """The built-in lesson after a built-in one."""
    after = dict(pairwise(lesson_names())).get(lesson.name or "")
    return builtin_lesson(after) if after else None


@cache
def builtin_lesson(name: str) -> Lesson:
    if name not in lesson_names():
        raise InputError(f"there is no lesson {quote(name)}. {suggest(name, lesson_names())}")
    return read_lesson(parse_json(next(FOLDER.glob(f"*-{name}.json")).read_bytes()), name)


def _written_out(scene: Any) -> dict[str, Any]:
    if isinstance(scene, dict):
        return scene
    known = builtin_scenes(downloads=True)
    if not isinstance(scene, str) or scene not in known:
        raise InputError(f"there is no built-in scene {quote(scene)}. {suggest(str(scene), known)}")
    return parse_json(known[scene].read_bytes())


def _changed(scene: dict[str, Any], change: Mapping[str, Any]) -> dict[str, Any]:
    """Settings are merged, other keys replaced, and null restores a default."""
    changed = dict(scene)
    for key, value in change.items():
        before = scene.get(key)
        if key in _SETTINGS and {type(before), type(value)} == {dict}:
            value = {name: each for name, each in (before | value).items() if each is not None}
        changed[key] = value
    return {key: value for key, value in changed.items() if value is not None}
