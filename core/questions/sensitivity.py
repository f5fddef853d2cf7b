"""What an answer hangs on: the same question, put to fits that each leave out or change one assumption."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeAlias

from .. import thresholds
from ..editing.edits import apply_remedy
from ..errors import InputError
from ..findings import Code, Finding, Remedy
from ..fitting.draws import Draws
from ..fitting.expert_weights import own_model, stated_weights, updated_weights
from ..fitting.model import Model
from ..fitting.stages import Stages
from ..scene import Scene
from ..scene.quantities import Question
from ..wording import rounded
from .answers import answer

Kind: TypeAlias = Literal["stated", "beliefs", "belief", "expert", "ranges"]
_WIDENING = 2  # widths, by which each end of a range moves out
_ENDS = {"low": "5%", "median": "50%", "high": "95%"}


class Variant(NamedTuple):
    kind: Kind
    name: str
    parts: Sequence[tuple[float, Draws]]  # a mixture: of posteriors, or without rows of priors
    converged: bool


class Change(NamedTuple):
    """A variant that has yet to be fitted."""

    kind: Kind
    name: str
    scene: Scene


def widened(scene: Scene) -> Change | None:
    """With the ranges of a formula's parameters up to five times as wide. An end keeps its sign."""
    changes = {}
    for index, each in enumerate(scene.model.declared):
        if each.range is not None:
            low, high = each.range
            reach = _WIDENING * (high - low)
            ends = [
                low - reach if low < 0 else max(low - reach, low / 10),
                high + reach if high > 0 else min(high + reach, high / 10),
            ]
            changes[f"{scene.model.key}.parameters.{index}.range"] = ends
    with suppress(InputError):
        return (
            Change("ranges", "ranges widened", apply_remedy(scene, Remedy("", changes))) if changes else None
        )
    return None


def left_out(scene: Scene) -> Iterator[Change]:
    """Without the beliefs, and without each of several. A crowd has too many to leave out one by one."""
    imposed = [index for index, belief in enumerate(scene.beliefs) if belief.imposed]
    if imposed:
        yield Change("beliefs", "without beliefs", scene.model_copy(update={"beliefs": (), "experts": None}))
    for index in imposed if len(imposed) > 1 and not scene.has_a_crowd else ():
        beliefs = tuple(
            each.model_copy(update={"enabled": False}) if at == index else each
            for at, each in enumerate(scene.beliefs)
        )
        yield Change("belief", f"without belief {index + 1}", scene.model_copy(update={"beliefs": beliefs}))


def fitted(model: Model, change: Change) -> Generator[None, None, Variant | None]:
    """Fits it to the model's rows, and yields between steps. None if the model cannot be so changed."""
    method = "auto" if model.method == "map" else model.scene.inference.method  # a best fit cannot answer
    inference = change.scene.inference.model_copy(update={"influence": False, "method": method})
    try:
        varied = model.succeeded_by(change.scene.model_copy(update={"inference": inference}))
    except InputError:  # as where a formula is undefined on most of the wider ranges
        return None
    name = "posterior" if len(model.data) else "prior"
    shares = stated_weights(varied.scene) or {"": 1.0}
    runs = {}
    for expert in shares:
        stages = Stages(own_model(varied, expert) if expert else varied, in_a_crowd=varied.scene.has_a_crowd)
        # A posterior needs its prior only for the odds, and the fit without beliefs only to weigh experts.
        while (names := stages.open()) and (expert or stages.calibrating or not stages.latest[name].done):
            stages.advance("prior" if stages.calibrating else name if name in names else names[0])
            yield
        runs[expert] = stages.latest
    settled = True
    if name == "posterior" and varied.scene.experts:
        shares, settled = yield from updated_weights(shares, runs)
    parts = [(share, runs[expert][name]) for expert, share in shares.items() if share]
    return Variant(change.kind, change.name, parts, settled and all(draws.converged for _, draws in parts))


def rows_of(variants: Sequence[Variant], question: Question) -> list[dict[str, Any]]:
    """For each: `variant`, `probability` or else `low`, `median` and `high`, and `converged`."""
    rows = []
    for each in variants:
        found = answer(each.parts, question)
        levels = found.pop("quantiles", ...)
        ends = (
            {}
            if levels is ...
            else {key: (levels or {}).get(level, float("nan")) for key, level in _ENDS.items()}
        )
        rows.append({"variant": each.name, **ends, **found, "converged": each.converged})
    return rows


def _shift(stated: Mapping[str, Any], other: Mapping[str, Any]) -> float:
    """Over 1 where the answer has moved enough to say so."""
    if "probability" in stated:
        return float(abs(other["probability"] - stated["probability"]) / thresholds.MOVED_PROBABILITY)
    move = max(abs(other[key] - stated[key]) for key in _ENDS)
    shift = move / (thresholds.MOVED_ANSWER * (stated["high"] - stated["low"]) or 1e-300)
    return float(shift) if shift == shift else 0.0


def row_in_words(row: Mapping[str, Any]) -> str:
    if "probability" in row:
        text = f"{row['probability']:.0%}"
    elif row["median"] != row["median"]:
        text = "none in any draw"
    else:
        low, median, high = (rounded(row[key], spread=row["high"] - row["low"]) for key in _ENDS)
        text = f"{median} (90% in {low} to {high})"
    return text if row["converged"] else f"{text}, not converged"


def hangs_on(variants: Sequence[Variant], rows: Sequence[Mapping[str, Any]]) -> str:
    """A sentence. The first variant is the stated one. One assumption is named before all beliefs."""
    moving = [(variant, row) for variant, row in zip(variants, rows, strict=True) if _shift(rows[0], row) > 1]
    if not moving:
        return (
            "The answer hangs on none of these."
            if len(rows) > 1
            else "The scene has no beliefs, experts or ranges to vary."
        )
    variant, row = max(moving, key=lambda pair: (pair[0].kind != "beliefs", _shift(rows[0], pair[1])))
    what, how = {
        "beliefs": ("the beliefs together", "without them"),
        "belief": (variant.name.removeprefix("without "), "without it"),
        "expert": ("whose opinion is taken", variant.name),
        "ranges": ("the ranges of the formula's parameters", "with them widened"),
    }[variant.kind]
    return (
        f"The answer hangs on {what}: {how} it is {row_in_words(row)}, and as stated {row_in_words(rows[0])}."
    )


def hanging_on_ranges(stated: Variant, wider: Variant, question: Question) -> list[Finding]:
    """A note, where ranges that were thought wide enough decide the answer."""
    rows = rows_of([stated, wider], question)
    if not (wider.converged and _shift(*rows) > 1):
        return []
    return [Finding(Code.ANSWER_HANGS_ON_RANGES, "note", hangs_on([stated, wider], rows))]
