"""A question as a scene that tells nothing, the answers that come back, and a scene with those as experts."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import NormalDist
from typing import Any, NamedTuple, cast
from urllib.parse import parse_qs, urlsplit

from .. import limits
from ..arrays import Floats
from ..errors import InputError, at, listed, quote
from ..loading.files import load_untrusted, parse_json, unpack
from ..scene import AnyScene, Belief, Scene, load_dataset
from ..scene.fields import Span, tidy_name, validate
from ..scene.passing_on import needs_rows
from ..scene.schema import Ask, Expert, NetworkInput, Output
from ..wording import number
from . import edits
from .tables import has_given_model, with_model_for_rows

# In tolerances: the least by which draws about a drawn curve deviate. It is that of a straight line, 1 / √6.
_CURVES_DEVIATION = 0.41


class Answer(NamedTuple):
    name: str
    beliefs: tuple[Belief, ...]  # with no ids, and no owner
    weight: float | None = None  # left out, that of an expert of this name, or else 1

    @classmethod
    def of(cls, name: str, beliefs: Sequence[Belief]) -> "Answer":
        """Raises InputError for a bad name, or if there are no statements."""
        if not tidy_name(name):
            raise InputError("give a name first.")
        if not (stated := tuple(_unowned(belief) for belief in beliefs if belief.enabled)):
            raise InputError("it has no statements. Draw on the plot first.")
        if any(map(needs_rows, stated)):
            raise InputError("a statement in it is about rows of its own, which an answer cannot bring.")
        return cls(validate(Expert, {"name": name}).name, stated)


def name_key(name: str) -> str:
    """Equal for the ways in which one person might type their name."""
    return tidy_name(name).casefold()


def fit_to_ask(scene: AnyScene, *, keeps_model: bool = False) -> Scene:
    """The host's scene as it is asked about. Raises InputError unless it is of one input.

    A model that nobody chose gives way to the smooth one, which can keep up with a room. An axis that ends on
    a row is rounded outwards, as guests see the axes.
    """
    if not isinstance(scene, Scene) or not scene.is_a_curve:
        raise InputError("a question needs a scene of one input, which is a number or a date.")
    if has_given_model(scene) and not (keeps_model or scene.model.for_rows):
        scene = with_model_for_rows(scene)
    axis, output = _on_round_axes(scene)
    return edits.change(scene, inputs=[axis.to_dict()], output=output.to_dict(), ask=None, view=None)


def _on_round_axes(scene: Scene) -> tuple[NetworkInput, Output]:
    rows = load_dataset(scene)
    [axis] = scene.inputs
    x = [value for part in (rows, rows.held_out, rows.unlabelled) for value in part.compact[:, 0]]
    across = _rounded_out(scene.ranges[0], x, log=axis.scale == "log")
    y = [*rows.y, *rows.held_out.y] if scene.link == "identity" else []
    up = _rounded_out(scene.output_range, y, log=scene.output.scale == "log")
    return axis.model_copy(update={"range": across, "usual": None}), scene.output.model_copy(
        update={"range": up}
    )


def _rounded_out(span: Span, values: Sequence[float] | Floats, *, log: bool) -> Span:
    def moved(end: float, outwards: Any) -> float:
        if not end or end not in values:
            return end
        digits = -math.floor(math.log10(end if log else (span[1] - span[0]) / 4))
        return round(float(outwards(end * 10.0**digits) / 10.0**digits), digits)

    return moved(span[0], math.floor), moved(span[1], math.ceil)


def question_of(scene: Scene, ask: Ask) -> Scene:
    """The pad for one answer: only the axes and the model of a scene that is `fit_to_ask`."""
    if not ask.text.strip():
        raise InputError("word the question first.")
    model = scene.model.without_rows().to_dict()
    for parameter in model.get("parameters", ()):
        if parameter.pop("guessed", ()) == parameter.get("range"):  # which the rows or the beliefs gave
            del parameter["range"]
    kept = {
        key: value for key, value in scene.to_dict().items() if key in ("title", "seed", "inputs", "output")
    }
    return cast(Scene, load_untrusted(kept | {scene.model.key: model, "ask": ask.to_dict()}))


def answered(question: Scene, beliefs: Sequence[Belief]) -> Scene:
    """The question's pad with these statements."""
    return edits.with_beliefs(question, beliefs)


def with_room_for_intervals(before: Scene, after: Scene) -> Scene:
    """After an edit of an answer, its curves are no surer than the intervals on them.

    An interval is the guest's word on their doubt, and a curve's tolerance only a default. A narrower curve
    would leave no way to keep the interval's odds. A change of a tolerance alone is their word too, and
    stands.
    """

    def stated(scene: Scene) -> list[Belief]:
        return [belief.model_copy(update={"tolerance": None}) for belief in scene.beliefs]

    def widened(curve: Belief) -> Belief:
        places = [x for x, _ in curve.curve or ()]
        deviations = [
            ((each.high or 0) - (each.low or 0)) / 2 / NormalDist().inv_cdf((1 + each.probability) / 2)
            for each in after.beliefs
            if places
            and each.at
            and each.probability
            and min(places) <= each.at[after.names[0]] <= max(places)
        ]
        least = float(f"{max(deviations, default=0) / _CURVES_DEVIATION:.2g}")
        return curve.model_copy(update={"tolerance": least}) if least > (curve.tolerance or least) else curve

    beliefs = tuple(map(widened, after.beliefs))
    return (
        after
        if stated(before) == stated(after) or beliefs == after.beliefs
        else edits.with_beliefs(after, beliefs)
    )


def answer_in(saved: AnyScene, asked: Scene, file_name: str) -> Answer:
    """The answer that a saved scene gives to the scene that was `asked` about.

    It is named by its one expert, or else by its file. Raises InputError if it is about other axes.
    """
    if not isinstance(saved, Scene):
        raise InputError("it is a simulator's scene, and no answer.")
    if cause := next(_differences(saved, asked), None):
        raise InputError(f"it is on other axes: {cause}.")
    # The host's own experts may have come along with the scene.
    theirs = {each.name for each in asked.experts or ()}
    names = [each.name for each in saved.experts or ()]
    new = [name for name in names if name not in theirs] or names
    if len(new) > 1:
        raise InputError(f"it has {len(new)} experts, {listed(map(quote, new))}, and an answer has one.")
    name = new[0] if new else file_name.rpartition(".")[0] or file_name
    return Answer.of(name, [belief for belief in saved.beliefs if belief.expert in (None, name)])


def is_an_answer(saved: Scene, open_scene: Scene) -> bool:
    """Whether it was drawn on the pad of a question about the open scene."""
    return bool(
        saved.ask and saved.beliefs and not open_scene.ask and not any(_differences(saved, open_scene))
    )


def _differences(saved: Scene, asked: Scene) -> Iterator[str]:
    def names(scene: Scene) -> str:
        return f"{quote(scene.output_name)} against {listed(map(quote, scene.names))}"

    if names(saved) != names(asked) or saved.names != asked.names:
        yield f"it has {names(saved)}, and the scene {names(asked)}"
        return
    axes: list[list[Any]] = [[*scene.inputs, scene.output] for scene in (saved, asked)]
    rounded = _on_round_axes(asked) if asked.is_a_curve else axes[1]
    for theirs, ours, as_asked in zip(*axes, rounded, strict=True):
        for key in ("type", "unit", "scale", "categories", "classes", "range"):
            given, *allowed = (_setting(axis, key) for axis in (theirs, ours, as_asked))
            if given not in allowed:
                yield f"{quote(ours.name)} has the {key} {given} in it, and {allowed[0]} in the scene"


def _setting(axis: Any, key: str) -> str:
    value = getattr(axis, key, None)
    if key == "range" and value:
        return " to ".join(map(number, value))
    return quote(value or {"scale": "linear", "type": "number"}.get(key, "none"), 500)


def scene_in_link(link: str) -> AnyScene:
    """The scene that a link from Share, or from a guest's pad, carries."""
    words: list[str] = []
    with suppress(ValueError):
        words = parse_qs(urlsplit("".join(link.split())).query).get("scene", [])
    if not words:
        raise InputError("the link carries no scene. Ask for the whole of it, or for the file.")
    return load_untrusted(parse_json(unpack(words[0])))


class Collected(NamedTuple):
    scene: Scene
    remarks: list[str]  # on what else has changed


def collected(scene: Scene, answers: Sequence[Answer]) -> Collected:
    """The scene with an expert for each answer. One of the same name gives way, and their weight stays.

    A belief of the scene's that was everybody's stays so only if every answer has it too. Otherwise it stays
    with the experts that there were, or if there were none, is switched off. Nobody is bound by what they
    never saw.
    """
    by_key: dict[str, Answer] = {}
    for answer in answers:
        if by_key.setdefault(name_key(answer.name), answer) is not answer:
            raise InputError(f"two answers are named {quote(answer.name)}. Leave one out, or rename it.")
    before = {name_key(each.name): each for each in scene.experts or ()}
    staying = [each for each in scene.experts or () if name_key(each.name) not in by_key]
    if (count := len(staying) + len(answers)) > limits.EXPERTS:
        raise InputError(
            f"that would make {count} experts; the limit is {limits.EXPERTS}. Leave some answers out."
        )
    everybodys = [belief for belief in scene.beliefs if belief.expert is None and belief.enabled]
    unseen = [
        belief for belief in everybodys if not all(_unowned(belief) in each.beliefs for each in answers)
    ]
    shared = [_unowned(belief) for belief in everybodys if belief not in unseen]
    beliefs: list[Belief] = []
    for belief in scene.beliefs:
        if belief in unseen:
            copies = [belief.model_copy(update={"expert": each.name, "id": None}) for each in staying]
            beliefs += copies or [belief.model_copy(update={"enabled": False})]
        elif belief.expert is None or name_key(belief.expert) not in by_key:
            beliefs.append(belief)
    experts = [each.to_dict() for each in staying]
    for key, answer in by_key.items():
        own = [belief for belief in answer.beliefs if belief not in shared]
        beliefs += [belief.model_copy(update={"expert": answer.name}) for belief in own]
        usual = before[key].weight if key in before else 1.0
        experts.append({"name": answer.name, "weight": usual if answer.weight is None else answer.weight})
    with at("with the answers"):
        found = edits.with_beliefs(scene, beliefs, experts=experts, ask=None)
    remarks = [f"{before[key].name}'s earlier statements are replaced." for key in by_key if key in before]
    if unseen:
        fate = "stay with the earlier experts" if staying else "are switched off"
        remarks.append(f"The scene's own beliefs that the answers do not share {fate}.")
    return Collected(found, remarks)


def with_saved_answers(scene: AnyScene, saved: Sequence[tuple[str, AnyScene]]) -> Collected:
    """As `collected`, for saved scenes with their files' names. A default model gives way to their pads'."""
    if not isinstance(scene, Scene):
        raise InputError("answers need a function's scene.")
    answers = []
    for name, each in saved:
        with at(name):
            answers.append(answer_in(each, scene, name))
    on_smooth_pads = all(isinstance(each, Scene) and each.ask and each.model.for_rows for _, each in saved)
    if on_smooth_pads and has_given_model(scene) and not (scene.model.for_rows or scene.experts):
        found = collected(with_model_for_rows(scene), answers)
        return found._replace(remarks=[*found.remarks, "The model is the smooth one, as on their pads."])
    return collected(scene, answers)


def weighted(answers: Sequence[Answer], earned: Mapping[str, float]) -> list[Answer]:
    """With the weights that were `earned` by `name_key`, whose mean is 1. A newcomer gets that."""
    return [
        each._replace(weight=earned.get(name_key(each.name), 1.0)) if earned else each for each in answers
    ]


def _unowned(belief: Belief) -> Belief:
    return belief.model_copy(update={"id": None, "expert": None})
