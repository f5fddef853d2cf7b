"""Scenes of earlier formats, brought up to date by writing out the defaults that they were saved under.

The documents are not yet checked. What has the wrong shape is left as it is, for the schema to name.
"""

import re
from typing import Any, TypeAlias

from .. import limits
from ..scene.fields import tidy_name

Document: TypeAlias = dict[str, Any]


def migrated(document: Document, kind: str) -> Document:
    """A scene's plain values in the present format. `kind` is "network" or "simulator"."""
    version = document.get("priorpad")
    if version != 1 or isinstance(version, bool):
        return document
    of_functions = [
        _with_noise_by_range,
        _with_plain_noise,
        _with_log_odds,
        _with_the_papers_recipe,
        _without_a_warp,
        _with_independent_rows,
        _with_nd_missing,
        _with_experts_apart,
        _with_over_as_above,
    ]
    for step in [_with_plain_cosines, *([_with_plain_abc] if kind == "simulator" else of_functions)]:
        document = step(document)
    return document | {"priorpad": 2}


def migrated_figure(figure: Document) -> Document:
    """The labels of the axes were the style's, and went to the first panel."""
    if figure.get("priorpad") != 1:
        return figure
    figure = dict(figure)
    shows_pins = "pins_style" not in figure and figure.get("pins") == figure.get("panels")
    for styled, listed in {"style": "panels", "pins_style": "pins"}.items():
        match figure.get(styled), figure.get(listed):
            case dict(style), list(panels):
                figure[styled] = style = dict(style)
                labels = {key: style.pop(key) for key in ("x_label", "y_label") if key in style}
                if panels and isinstance(panels[0], dict):
                    figure[listed] = [panels[0] | labels, *panels[1:]]
    return figure | ({"pins": figure["panels"]} if shows_pins and "pins" in figure else {})


def _with_plain_cosines(scene: Document) -> Document:
    """The usual strength was not raised against the rows, and every direction was the paper's cosine."""

    def written(belief: Document) -> Document:
        strength = {"firm": False} if belief.get("strength") is None else {}
        return strength | ({"form": "cosine"} if belief.get("guide") is not None else {}) | belief

    if not isinstance(beliefs := scene.get("beliefs"), list | tuple):
        return scene
    return scene | {"beliefs": [written(each) if isinstance(each, dict) else each for each in beliefs]}


def _with_plain_abc(scene: Document) -> Document:
    """No ε was corrected for, and every region had 50 samples."""
    inference = scene.get("inference", {})
    if not isinstance(inference, dict):
        return scene
    return scene | {"inference": {"adjust": False, "samples_per_region": 50} | inference}


def _with_log_odds(scene: Document) -> Document:
    """A formula of classes or proportions always gave log-odds."""
    model = scene.get("model")
    return scene | {"model": {"gives": "log-odds"} | model} if isinstance(model, dict) else scene


def _with_noise_by_range(scene: Document) -> Document:
    """The output's range alone set the prior of the noise."""
    output = scene.get("output", {})
    if not isinstance(output, dict) or scene.get("data") is None:
        return scene
    inferred = output.get("type", "regression") == "regression" and output.get("noise") is None
    return scene | {"output": {"noise_prior": "range"} | output} if inferred else scene


def _with_plain_noise(scene: Document) -> Document:
    """The rows never chose the likelihood."""
    output = scene.get("output", {})
    if not isinstance(output, dict) or scene.get("data") is None:
        return scene
    kind = output.get("type", "regression")
    switches = ["overdispersed"] * (kind in ("count", "proportion"))
    switches += ["noise_varies", "heavy_tails"] * (kind == "regression")
    return scene | {"output": output | {key: False for key in switches if output.get(key) is None}}


def _without_a_warp(scene: Document) -> Document:
    """The network saw its inputs as they lie on the screen, however its rows crowded."""
    network = {} if scene.get("network") is None else scene["network"]
    if not isinstance(network, dict) or scene.get("model") is not None or scene.get("data") is None:
        return scene
    return scene | {"network": {"warp": False} | network}


def _with_independent_rows(scene: Document) -> Document:
    """No column was taken for subjects."""
    return scene if scene.get("data") is None else {"subjects": []} | scene


def _with_nd_missing(scene: Document) -> Document:
    """ND among numbers was a gap, and never a value below a limit."""
    data, output = scene.get("data"), scene.get("output", {})
    if not isinstance(data, dict) or not isinstance(output, dict):
        return scene
    text = data.get("csv")
    if data.get("file") is None and not (isinstance(text, str) and re.search(r"(?i)\bn\.?d\b", text)):
        return scene
    name = output.get("name", "y")
    return scene | {"data": {"limit": {name: "missing"}} | data} if isinstance(name, str) else scene


def _with_experts_apart(scene: Document) -> Document:
    """Names that differed only in their spaces were different people. The later ones get a number."""
    experts, beliefs = scene.get("experts"), scene.get("beliefs", [])
    if not all(
        isinstance(some, list) and all(isinstance(each, dict) for each in some) for some in (experts, beliefs)
    ):
        return scene
    names: dict[str, str] = {}
    for number, name in enumerate((each.get("name") for each in experts or ()), start=1):
        if isinstance(name, str) and name not in names:
            tidy = tidy_name(name)
            is_free = tidy and tidy not in names.values()
            names[name] = tidy if is_free else f"{tidy[: limits.NAME_LENGTH - 4]} ({number})"

    def renamed(each: Document, key: str) -> Document:
        return each | {key: names.get(each[key], each[key])} if isinstance(each.get(key), str) else each

    return scene | {
        "experts": [renamed(each, "name") for each in experts or ()],
        "beliefs": [renamed(each, "expert") for each in beliefs],
    }


def _with_over_as_above(scene: Document) -> Document:
    """The word "over" before a second place asked for a probability, and not for a ratio."""
    if not isinstance(questions := scene.get("questions"), list):
        return scene
    second_place = r"(\bat\s.*?\s)over(?=\s(?:.*\s)?at\s)"
    return scene | {
        "questions": [
            re.sub(second_place, r"\1above", each) if isinstance(each, str) else each for each in questions
        ]
    }


def _with_the_papers_recipe(scene: Document) -> Document:
    """A stated number of leapfrog steps also brought unit mass and no shortcuts, at the usual acceptance."""
    inference = scene.get("inference")
    if not isinstance(inference, dict) or inference.get("leapfrog_steps") is None:
        return scene
    usual = {"target_acceptance": 0.8} if inference.get("target_acceptance") is None else {}
    return scene | {"inference": {"recipe": "paper"} | inference | usual}
