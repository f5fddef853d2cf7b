"""The choice among the registered models, and the chosen one's keys, for the page and the notebook."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from pydantic import TypeAdapter, ValidationError

from priorpad.core import formula, limits
from priorpad.core.editing import edits, formulas
from priorpad.core.editing.formulas import USUAL
from priorpad.core.editing.simulator_text import prior_text
from priorpad.core.errors import InputError, listed
from priorpad.core.loading.resolve_subjects import able_to_vary
from priorpad.core.models.kinds import KINDS
from priorpad.core.scene import Scene
from priorpad.core.scene.parameters import ModelParameter

from .controls import Control, Item, Kind, Panel, button, fingerprint, named, refused, setting
from .sketch_editor import SketchEditor
from .status import Line

_CHOICE = "choice of model"
_SMOOTHING = "Slopes well below δ count as no slope. Smaller is stricter, and slower to sample."
_FIELDS = {"range": ("from", "to"), "normal": ("mean", "deviation")}
_KINDS_OF_FIELD: dict[str, Kind] = {"boolean": "toggle", "integer": "count", "number": "number"}


def model_panel(editor: SketchEditor) -> Panel:
    present = editor.scene.model
    shown = editor.pending_model or present.key
    kinds = sorted(KINDS.values(), key=lambda kind: not kind.for_rows)
    yield Control(
        "radio",
        "The function is",
        "Beliefs and data stay. A model that you return to is as you left it.",
        partial(_choose, editor),
        shown,
        {kind.label: kind.key for kind in kinds},
        short="",
        look={"captions": [kind.gist for kind in kinds], "horizontal": False},
    )
    yield from refused(editor, _CHOICE)
    if shown != present.key:
        yield Line(f"Until you give one, the model is still {present.noun}.", "aside")
    for left in () if present.repeats else editor.left_models.values():
        if names := [axis.name for axis in left.inputs if axis.period]:
            yield Line(
                f"The period of {listed(names)} is set aside, as {present.noun} cannot be made to repeat. "
                f"It returns with {left.model.noun}.",
                "warning",
            )
    yield from {"smooth": _smooth, "network": _network, "model": _formula}.get(shown, _from_schema)(editor)
    yield from _varying(editor) if shown == present.key else ()


def _varying(editor: SketchEditor) -> Panel:
    """For each column of subjects, what they differ in."""
    scene = editor.scene

    def state(index: int, vary: list[str] | None) -> None:
        def changed(current: Scene) -> Scene:
            stated = [
                each.model_copy(update={"found": each.found and "vary"}).to_dict()
                for each in current.subjects or ()
            ]
            stated[index : index + 1] = [
                each | {"vary": vary, "found": None} for each in stated[index : index + 1]
            ]
            return edits.change(current, subjects=stated)

        editor.edit(changed, "subjects")

    options = named(able_to_vary(scene))
    for index, each in enumerate((scene.subjects or ()) if options else ()):
        what = "Parameters that differ" if scene.model.declared else "Slopes that differ"
        tip = "Each subject has its own, about the typical one. With none, they differ in their level alone."
        act = partial(state, index)
        key = f"vary:{index}"
        yield Control(
            "some pills",
            f"{what} by {each.column}",
            tip,
            act,
            list(each.vary or ()),
            options,
            key=key,
            is_named_by_user=True,
        )
        if each.found is None:
            yield button(
                "Let the rows decide",
                "What differs is then chosen as it fits best.",
                partial(act, None),
                kind="tertiary",
                key=f"{key}:open",
            )
        else:
            yield Line("The rows decide, until you choose.", "aside")
    yield from refused(editor, "subjects")


def _choose(editor: SketchEditor, key: str) -> None:
    editor.pending_model = None
    editor.picked_model = True
    if key != editor.scene.model.key and (left := editor.left_models.get(key)) is not None:
        editor.edit(lambda scene: edits.with_model_of(scene, left), _CHOICE)
    if key == editor.scene.model.key:
        return
    if _starts_from_defaults(key):
        editor.edit(lambda scene: edits.change(scene, **{key: {}}), _CHOICE)
    else:
        editor.pending_model = key


def _starts_from_defaults(key: str) -> bool:
    try:
        KINDS[key]()
    except ValidationError:
        return False
    return True


def _from_schema(editor: SketchEditor) -> Panel:
    """For a model with no editor of its own, a field for each key that has a title."""
    model = editor.scene.model
    yield from refused(editor, model.key)
    for name in model.own_keys_first():
        field = type(model).model_fields[name]
        if field.title is not None:
            schema = TypeAdapter(cast(Any, field.annotation)).json_schema()
            schema = schema.get("anyOf", [schema])[0]  # without its None
            kind = "menu" if "enum" in schema else _KINDS_OF_FIELD.get(schema["type"], "text")
            options = named(schema.get("enum", ()))
            path = f"{model.key}.{name}"
            yield setting(editor, path, kind, field.title, field.description or "", options=options, key=path)


def _smooth(editor: SketchEditor) -> Panel:
    scene = editor.scene
    smooth: Any = scene.model
    terms = editor.model.family.chosen_terms(scene)
    yield Line(terms["text"] if terms else "With rows, it becomes as fine as they ask.", "aside")
    yield from refused(editor, "smooth")
    if len(scene.inputs) > 1:
        tip = (
            "One input's effect may depend on another. Off, the effects add, and groups' curves are parallel."
        )
        on = smooth.interactions is not False
        yield setting(editor, "smooth.interactions", "toggle", "Interactions", tip, _unless_on, value=on)
    if len(scene.inputs) > 2 and smooth.interactions is not False:
        tip = "The network takes over where it predicts held-out rows clearly better, and a note says so."
        on = bool(smooth.or_network)
        yield setting(editor, "smooth.or_network", "toggle", "Or the network", tip, value=on)
    yield setting(editor, "smooth.smoothing", "number", "Smoothing δ", _SMOOTHING, look={"step": 0.01})


def _unless_on(on: bool) -> bool | None:
    """For a key that is on by default."""
    return None if on else False


def _network(editor: SketchEditor) -> Panel:
    own = partial(setting, editor)
    network: Any = editor.scene.model
    inferred = network.wiggle == "inferred"
    yield from refused(editor, "network")
    tip = "tanh makes steps, RBF makes bumps, softplus makes bends."
    yield own("network.activation", "segments", "Activation", tip, options=named(["tanh", "rbf", "softplus"]))
    tip = "The rows decide how quickly draws vary. MAP cannot, and keeps it at 1."
    yield own(
        "network.wiggle",
        "toggle",
        "Infer the wiggle",
        tip,
        lambda on: "inferred" if on else 1.0,
        value=inferred,
    )
    if not inferred:
        span = {"min_value": 0.1, "max_value": 5.0, "step": 0.1}
        yield own("network.wiggle", "slider", "Wiggle", "How quickly draws vary.", look=span)
    if editor.scene.data is not None:
        tip = "Where an input's values crowd, as doses do near 0, the network sees them evenly spread."
        label = "Spread out crowded inputs"
        yield own("network.warp", "toggle", label, tip, _unless_on, value=network.warp is not False)
    tip = "How far draws reach, as a multiple of the output's range."
    yield own("network.spread", "number", "Spread", tip, empty="1")
    tip = f"Up to {limits.LAYERS} numbers, such as `50` or `20, 20`, or none for a straight line. "
    tip += "A new shape compiles first."
    widths = ", ".join(map(str, network.hidden))
    yield own("network.hidden", "text", "Units in each hidden layer", tip, _widths, value=widths)
    yield own("network.smoothing", "number", "Smoothing δ", _SMOOTHING, look={"step": 0.01})
    tip = "The paper's prior. It takes the place of Wiggle."
    yield own(
        "network.weight_sd", "number", "One σ for all weights", tip, empty="scaled to the output's range"
    )
    tip = (
        "Scaled maps each range to [−1, 1], so that units do not matter. "
        "Standard uses the data's mean and deviation. The paper uses raw."
    )
    yield own(
        "network.units", "segments", "The network's units", tip, options=named(["scaled", "standard", "raw"])
    )


def _widths(text: str) -> list[int]:
    if not re.fullmatch(r"\s*([0-9]{1,9}([\s,]+[0-9]{1,9})*\s*)?", text):
        raise InputError("Write the layers' sizes as whole numbers, such as 50 or 20, 20.")
    return [int(width) for width in re.findall("[0-9]+", text)]


def _formula(editor: SketchEditor) -> Panel:
    scene = editor.scene
    model = formulas.formula_of(scene)

    def by(change: Callable[[Scene, Any], Scene]) -> Callable[[Any], None]:
        return lambda value: editor.edit(lambda current: change(current, value), "formula")

    tip = "It takes the place of the present model. Beliefs and data stay."
    yield Control("menu button", "Pick a curve", tip, by(formulas.with_usual_formula), options=named(USUAL))
    gives = "chance or its log-odds" if scene.predicts_chance else "rate" if scene.link == "log" else "output"
    tip = f"It gives the {gives}. Each name that is no input is a parameter, with a guessed range."
    example = f"a + b * {formula.spell((scene.numeric_names or scene.features)[0])}"
    yield Control("text", "Formula", tip, by(formulas.with_formula), model and model.formula, empty=example)
    yield from refused(editor, "formula")
    if model is None:
        return
    if model.formula is None:
        yield Line(f"The model is {model.words}.", "aside")
    if model.gives is not None:
        tip = "A chance lies between 0 and 1. Log-odds can be any number."
        scales = {"the chance": "chance", "the log-odds": "log-odds"}
        yield Control("radio", "It gives", tip, by(formulas.with_gives), model.gives, scales)
    if any(parameter.is_guessed for parameter in model.parameters):
        yield Line(
            "A guessed range follows the axes, the statements and the rows, until you type over it.", "aside"
        )
    for number, parameter in enumerate(model.parameters, start=1):
        yield from _prior(editor, parameter, f"Parameter {number}", guessable=model.formula is not None)


def _prior(editor: SketchEditor, parameter: ModelParameter, label: str, *, guessable: bool) -> Panel:
    key = f"prior:{fingerprint(parameter.name)}"
    kind = "normal" if parameter.normal else "range"
    typed = editor.typed_priors.setdefault(parameter.name, [])
    if not typed or not refused(editor, key):  # a refused number stays in its field
        typed[:] = parameter.normal or parameter.span(deviations=2)

    def set_prior(prior: dict[str, Any]) -> None:
        editor.edit(lambda scene: formulas.with_prior(scene, parameter.name, prior), key)

    def set_kind(normal: bool) -> None:
        low, high = parameter.span(deviations=2)
        set_prior({"normal": [(low + high) / 2, (high - low) / 4]} if normal else {"range": [low, high]})

    def set_number(index: int, value: float) -> None:
        """With the other as it is typed, so that a range can move past its own end in two steps."""
        typed[index] = value
        set_prior({kind: list(typed)})

    guessed: list[Item] = [Line("guessed", "aside")] if parameter.is_guessed else []
    tip = "A normal prior in place of a uniform one over a range."
    normal = Control("toggle", "normal", tip, set_kind, kind == "normal", key=f"{key}:normal")
    yield [Line(parameter.name, "claim"), *guessed, normal]
    if groups := {
        f"different for each {axis.name}": axis.name for axis in editor.scene.inputs if axis.categories
    }:
        options = {"shared by all groups": None} | groups
        tip = "One value for all groups, or one for each label."
        yield Control(
            "menu", f"{label} is", tip, lambda by: set_prior({"by": by}), parameter.by, options, short=""
        )
    if parameter.distribution is not None:
        yield Line(
            f"Its prior is {prior_text(parameter)}. Changing a number below makes it a range.", "aside"
        )
    first, second = (
        Control(
            "number",
            f"{label} {field}",
            "Before any belief.",
            partial(set_number, index),
            typed[index],
            short="",
            key=f"{key}:{field}",
        )
        for index, field in enumerate(_FIELDS[kind])
    )
    yield [first, Line("±" if kind == "normal" else "to", "aside between"), second]
    if guessable and not parameter.is_guessed:
        tip = "It then follows the axes, the statements and the rows."
        yield button("Guess its range", tip, lambda: set_prior({}), kind="tertiary", key=f"{key}:guess")
    yield from refused(editor, key)
