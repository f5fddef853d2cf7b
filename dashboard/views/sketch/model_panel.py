"""The drawers Model, with the choice among the registered models and the chosen one's keys, and Sampler."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import streamlit as st
from pydantic import TypeAdapter, ValidationError

from priorpad.core import formula, limits
from priorpad.core.editing import edits, formulas
from priorpad.core.editing.formulas import USUAL
from priorpad.core.editing.simulator_text import prior_text
from priorpad.core.errors import InputError
from priorpad.core.models.kinds import KINDS
from priorpad.core.scene import Scene
from priorpad.core.scene.parameters import ModelParameter

from ...session.controls import Control, Item, Kind, Panel, button, fingerprint, named, refused, setting
from ...session.sketch_editor import SketchEditor
from ...session.status import Line
from ...widgets import state
from ...widgets.plot_page import seed_field

_CHOICE = "choice of model"
_FIELDS = {"range": ("from", "to"), "normal": ("mean", "deviation")}
_KINDS_OF_FIELD: dict[str, Kind] = {"boolean": "toggle", "integer": "count", "number": "number"}


def model_panel(editor: SketchEditor) -> Panel:
    present = editor.scene.model
    # A model that cannot start from its defaults shows its editor first. That choice lasts as the model does.
    pending = state.kept("pending_model", dict[str, str])
    if present.key not in pending:
        pending.clear()
    shown = pending.get(present.key, present.key)

    def choose(key: str) -> None:
        pending.clear()
        if key != editor.scene.model.key and (last := editor.last_model(key)) is not None:
            editor.edit(lambda scene: edits.change(scene, **{key: last}), _CHOICE)
        if key == editor.scene.model.key:
            return
        if _starts_from_defaults(key):
            editor.edit(lambda scene: edits.change(scene, **{key: {}}), _CHOICE)
        else:
            pending[editor.scene.model.key] = key

    tip = "Beliefs and data stay. A model that you return to is as you left it."
    yield Control(
        "radio",
        "The function is",
        tip,
        choose,
        shown,
        {kind.label: key for key, kind in KINDS.items()},
        short="",
    )
    yield from refused(editor, _CHOICE)
    if shown != present.key:
        yield Line(f"Until you give one, the model is still {present.noun}.", "aside")
    yield from {"network": _network, "model": _formula}.get(shown, _from_schema)(editor)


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
    tip = "How far draws reach, as a multiple of the output's range."
    yield own("network.spread", "number", "Spread", tip, empty="1")
    tip = f"Up to {limits.LAYERS} numbers, such as `50` or `20, 20`, or none for a straight line. "
    tip += "A new shape compiles first."
    widths = ", ".join(map(str, network.hidden))
    yield own("network.hidden", "text", "Units in each hidden layer", tip, _widths, value=widths)
    tip = "Slopes well below δ count as no slope. Smaller is stricter, and slower to sample."
    yield own("network.smoothing", "number", "Smoothing δ", tip, look={"step": 0.01})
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

    def pick() -> None:
        by(formulas.with_usual_formula)(state.widget("usual"))

    tip = "It takes the place of the present model. Beliefs and data stay."
    st.menu_button("Pick a curve", list(USUAL), key="usual", help=tip, on_click=pick)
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
    typed = state.kept(f"{key}:typed", list[float])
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


def sampler_panel(editor: SketchEditor) -> Panel:
    def own(name: str, *described: Any, **more: Any) -> Control:
        return setting(editor, f"inference.{name}", *described, **more)

    yield from refused(editor, "inference")
    tip = (
        "HMC is exact once it has converged. VI is a quick approximation, and MAP one best fit. "
        "Auto takes HMC unless the data are too many."
    )
    yield own(
        "method", "segments", "Method", tip, options={"auto": "auto", "HMC": "hmc", "VI": "vi", "MAP": "map"}
    )
    yield own("draws", "count", "Draws to keep", "After thinning, over all chains.")
    if editor.model.method == "hmc":
        yield own("chains", "count", "Chains", "Each starts from its own draw of the prior.")
        tip = "For each chain, after warm-up."
        yield own("max_iterations", "count", "Budget of iterations", tip, empty="automatic")
        tip = "Plain HMC with ten steps, unit mass and no shortcuts. It seldom settles under a firm belief."
        paper = {"also": {"target_acceptance": None}, "value": editor.scene.inference.recipe == "paper"}
        yield own("recipe", "toggle", "The paper's recipe", tip, lambda on: "paper" if on else None, **paper)
        tip = "In each trajectory. The paper uses 10."
        yield own("leapfrog_steps", "count", "Leapfrog steps", tip, empty="automatic")
        tip = "Higher takes smaller, safer steps. The paper uses 0.7."
        yield own(
            "target_acceptance",
            "slider",
            "Target acceptance",
            tip,
            look={"min_value": 0.5, "max_value": 0.99},
        )
    else:
        yield own(
            "max_iterations", "count", "Budget of steps", "Of Adam, each on a minibatch.", empty="automatic"
        )
        tip = "Where Adam starts. It is cut each time the objective stops improving."
        yield own("learning_rate", "number", "Learning rate", tip, empty="automatic")
    yield from seed_field(editor)
