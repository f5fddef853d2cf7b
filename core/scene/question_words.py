"""A question's words: as the reader wants them, and for a refusal, the questions that may have been meant."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher, get_close_matches

from ..wording import rounded
from .places import usual_place
from .schema import Scene

_KEYWORDS = (
    "at", "is", "it", "the", "of", "for", "and", "where", "which", "chance", "minus", "over", "divided", "by",
    "above", "below", "under", "between", "equals", "reaches", "crosses",
    "highest", "greatest", "largest", "lowest", "least", "smallest",
)  # fmt: skip
# Words of people's own, with a pattern for the kind of question that they point to.
_HINTS = {
    r"(?:least|minimum) effective": "where .* minus",
    r"peak|max|best|top|optim": " highest",
    r"min(?!us)|trough|worst": " lowest",
    r"ratio|times|fold": " over ",
    r"differen|change|gain|effect\b": " minus ",
    r"half|ld50": "ED50",
}
_LONGEST = 300


def bare_subject(scene: Scene) -> str:
    return scene.subject.removeprefix("the ")


def _own_words(scene: Scene) -> list[str]:
    units = [
        *(axis.unit for axis in scene.inputs),
        scene.output.unit,
        *(each.unit for each in scene.parameters),
    ]
    labels = [label for axis in scene.inputs for label in axis.categories or () if isinstance(label, str)]
    parameters = [each.name for each in (*scene.parameters, *scene.model.declared)]
    return list(filter(None, [*scene.names, scene.output_name, *parameters, *labels, *units]))


def tidied(text: str, scene: Scene) -> str:
    """With single spaces, no "what is" or question mark, and each known word in its own letter case."""
    text = " ".join(text.replace("−", "-").split())
    own = _own_words(scene)
    spelled = {word.casefold(): word for word in reversed([*own, *_KEYWORDS])}
    known = "|".join(map(re.escape, sorted([*own, *_KEYWORDS], key=len, reverse=True)))

    def respelled(found: re.Match[str]) -> str:
        return (
            found[0]
            if found[0] in own or found[0] in _KEYWORDS
            else spelled.get(found[0].casefold(), found[0])
        )

    text = re.sub(rf"(?<![^\W\d])(?:{known})(?!\w)", respelled, text, flags=re.I)
    if not text.endswith(tuple(own)):  # a label may end in a question mark
        text = text.rstrip("? ")
    return re.sub(r"^what(?: is|'s) (?:the (?!chance))?", "", text, flags=re.I)


def example(scene: Scene) -> str:
    """A question that suits the scene, to show how one is written."""
    return f"{bare_subject(scene)} at {_middle(scene)} above {_some_value(scene)}"


def _some_value(scene: Scene) -> str:
    return rounded(0.5 if scene.predicts_chance else scene.output_scaling.to_user(0.2)[0])


def _middle(scene: Scene) -> str:
    if scene.sketchable:
        return ", ".join(rounded(value) for value in scene.input_scaling.to_user([0.0] * len(scene.inputs)))
    held = usual_place(scene)
    usual = [(name, rounded(held[name]) if name in scene.numeric_names else held[name]) for name in held]
    return ", ".join(f"{name} = {value}" for name, value in usual[:2])


def candidates(text: str, scene: Scene) -> Iterator[str]:
    """Questions that may have been meant, the likeliest first. Not all of them can be read."""
    text = tidied(text[:_LONGEST], scene)
    vocabulary = [*_own_words(scene), *_KEYWORDS]
    yield re.sub(
        r"[^\W\d]{3,}", lambda word: (get_close_matches(word[0], vocabulary, 1, 0.7) or [word[0]])[0], text
    )
    forms = list(_forms(re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?", text), scene))
    hinted = next((part for words, part in _HINTS.items() if re.search(words, text, re.I)), "")
    yield from sorted(
        forms, key=lambda form: (not re.search(hinted, form), -SequenceMatcher(None, text, form).ratio())
    )
    yield example(scene)


def _forms(numbers: list[str], scene: Scene) -> Iterator[str]:
    """One of each kind of question, with the numbers that were typed."""
    y = bare_subject(scene)
    yield from (each.name for each in scene.model.declared)
    for axis in [axis for axis in scene.inputs if axis.range][:1]:
        x = axis.name
        low, high = (rounded(end, 6) for end in axis.range or ())
        at = "at" if len(scene.inputs) == 1 else f"at {x} ="
        first, second, *_ = [*numbers, *[high, low][len(numbers) :]]
        level = numbers[-1] if numbers else _some_value(scene)
        yield f"{y} {at} {first}" + (f" above {second}" if len(numbers) > 1 else "")
        yield from (f"{y} {at} {first} {word} {y} {at} {second}" for word in ("minus", "over"))
        yield from (f"{x} where {y} is {word}" for word in (level, "highest", "lowest"))
        yield f"{x} where {y} minus {y} at {low} is {level}"
        yield "ED50"
