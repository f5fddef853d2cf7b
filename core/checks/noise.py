"""The choice of the likelihood, by each one's marginal likelihood under a stand-in for the model.

A key of `output` that is left out is the rows' to decide, and a clearly better likelihood is adopted. What
the user has stated, and the output's axis, are never changed: there a better one is only suggested.
"""

from collections.abc import Generator, Mapping
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache

from .. import limits, thresholds
from ..findings import Code, Finding, Remedy
from ..fitting.draws import Draws, rows_key
from ..fitting.model import Model
from ..fitting.stand_in import Evidence, StandIn, needs_own_shapes
from ..likelihoods.base import Rival
from ..scene import Scene
from .comparison import Comparison

_WORDS = {
    "scale": "a log axis for the output",
    "noise_varies": "noise that varies",
    "heavy_tails": "heavy tails",
    "overdispersed": "overdispersion",
}
_TIED_ROWS = 2_000

# The rival that won, if any. No belief has a say, so it is kept by the rows and the rivals.
_winners: LRUCache[tuple[bytes, str], "Lead | None"] = LRUCache(128)
_lock = Lock()


class Lead(NamedTuple):
    """A rival's, over the scene's own likelihood."""

    changes: dict[str, Any]  # to the scene's `output`
    brief: str  # what it says of the rows
    evidence: dict[str, Any]

    @property
    def words(self) -> str:
        return " and ".join(words for key, words in _WORDS.items() if self.changes.get(key))


class Adopted(NamedTuple):
    model: Model  # to be sampled in the first one's place
    note: Finding


def awaits_a_fit(model: Model) -> bool:
    """Whether the noise can only be chosen once the model has been fitted, as a formula's can."""
    if not needs_own_shapes(model) or not _open_keys(model):
        return False
    return not _recall(_key(model, _switching(model)))


def adopt_noise(model: Model, alone: Draws | None = None) -> Adopted | None:
    """The model with the likelihood that its rows call for, unless that is its own.

    Args:
        model: As the user stated it.
        alone: Its finished fit to the rows alone, where it `awaits_a_fit`.
    """
    if not (keys := _open_keys(model)):
        return None
    rivals = _switching(model)
    key = _key(model, rivals)
    [lead] = _recall(key) or _keep(key, _forward_selection(StandIn(model, alone), rivals, keys))
    if lead is None:
        return None
    text = f"Fitted with {lead.words}, as {lead.brief}."
    remedy = Remedy("Do without", {f"output.{key}": False for key in lead.changes})
    note = Finding(Code.NOISE_ADOPTED, "note", text, lead.evidence | {"adopted": lead.changes}, remedy)
    return Adopted(model.succeeded_by(_changed(model.scene, lead.changes)), note)


def wrong_noise(posterior: Draws, stated: Scene) -> Generator[None, None, list[Finding]]:
    """A finding with the simplest likelihood that fits clearly better, among those that were not open.

    It yields between steps.

    Args:
        posterior: Finished, under the likelihood that was adopted.
        stated: The scene as the user stated it.
    """
    model = posterior.model
    settled = _open_keys(model)
    if not (rivals := [each for each in _rivals(model) if not settled.issuperset(each.changes)]):
        return []
    # A formula's stand-in has the posterior's shape, and so that of the beliefs.
    key = None if needs_own_shapes(model) else _key(model, rivals)
    [lead] = _recall(key) or _keep(key, (yield from _simplest_better(StandIn(model, posterior), rivals)))
    if lead is None:
        return []
    changes = {key: value for key, value in lead.changes.items() if value != getattr(stated.output, key)}
    words = lead.words or "the noise inferred"
    text = f"The bands may mislead: {lead.brief}. The rows are fitted clearly better with {words}."
    remedy = Remedy("Allow for that", {f"output.{key}": value for key, value in changes.items()})
    evidence = lead.evidence | {"suggested": changes}
    return [Finding(Code.WRONG_NOISE, "caution", text, evidence, remedy, lead.brief)]


def _rivals(model: Model) -> list[Rival]:
    if len(model.data) < thresholds.RIVAL_ROWS or len(model.scene.features) > limits.SMOOTH_FEATURES:
        return []
    return model.likelihood.rivals(model.scene, model.data)


def _switching(model: Model) -> list[Rival]:
    """The rivals that only switch keys on."""
    return [rival for rival in _rivals(model) if all(value is True for value in rival.changes.values())]


def _open_keys(model: Model) -> set[str]:
    """Those of `output` that the rows may switch on."""
    output = model.scene.output
    keys = {key for rival in _switching(model) for key in rival.changes if getattr(output, key) is None}
    # Under heavy tails a stated level would no longer be the standard deviation that was meant.
    return keys if keys and output.noise is None and not _has_atoms(model) else set()


def _has_atoms(model: Model) -> bool:
    """Whether many measurements are equal. A density gains without bound by shrinking onto those."""
    rows = model.data.sample(_TIED_ROWS)
    counts = np.unique(rows.y[rows.is_exact], return_counts=True)[1]
    tied = counts @ (counts - 1) / (len(rows) * (len(rows) - 1))
    return model.scene.link == "identity" and bool(tied > thresholds.TIED_PAIRS)


def _forward_selection(stand_in: StandIn, rivals: list[Rival], open_keys: set[str]) -> Lead | None:
    """The best rival with one key, and then one with two, each on a strong Bayes factor over the last.

    Keys that are not open compete too, so that no other is adopted as a poor substitute for one of them.
    """
    standing = best = stand_in.evidence(stand_in.scene)
    if stand_in.is_exact(standing):
        return None
    # Counts have no noise to infer, so a curve can hide their scatter by running through them.
    is_hidden = stand_in.scene.link != "identity" and standing.leverage > thresholds.SATURATED
    tried: list[tuple[Rival, Evidence]] = []
    wanted: set[str] = set()
    for size in sorted({len(rival.changes) for rival in rivals}):
        alike = [rival for rival in rivals if len(rival.changes) == size]
        tried += [(rival, stand_in.evidence(_changed(stand_in.scene, rival.changes))) for rival in alike]
        rival, found = max(tried[-len(alike) :], key=lambda each: each[1].scores.sum())
        gain = np.sum(found.scores - best.scores - thresholds.LEAD_PER_ROW)
        if gain >= (0 if is_hidden else thresholds.LEAD):
            best, wanted = found, open_keys & set(rival.changes)
        elif gain < 0:
            break
    for rival, found in tried:
        if set(rival.changes) == wanted:
            evidence = Comparison(found.scores, standing.scores).evidence
            return Lead(rival.changes, rival.finding(found.fit), evidence)
    return None


def _simplest_better(stand_in: StandIn, rivals: list[Rival]) -> Generator[None, None, Lead | None]:
    """The first of those that are clearly better, and about as good as the best."""
    standing = stand_in.evidence(stand_in.scene)
    better = []
    for rival in () if stand_in.is_exact(standing) else rivals:
        yield
        found = stand_in.evidence(_changed(stand_in.scene, rival.changes))
        comparison = Comparison(found.scores - thresholds.RIVAL_HANDICAP, standing.scores)
        if comparison.favours_first:
            better.append(Lead(rival.changes, rival.finding(found.fit), comparison.evidence))
    enough = thresholds.ABOUT_AS_GOOD * max((each.evidence["difference"] for each in better), default=0)
    return next((each for each in better if each.evidence["difference"] >= enough), None)


def _changed(scene: Scene, changes: Mapping[str, Any]) -> Scene:
    return scene.model_copy(update={"output": scene.output.model_copy(update=changes)})


def _key(model: Model, rivals: list[Rival]) -> tuple[bytes, str] | None:
    """None for the user's code, which may change."""
    rows = rows_key(model)
    return None if rows is None else (rows, repr([rival.changes for rival in rivals]))


def _recall(key: tuple[bytes, str] | None) -> list[Lead | None]:
    """The outcome, or nothing if it is not known."""
    with _lock:
        return [_winners[key]] if key is not None and key in _winners else []


def _keep(key: tuple[bytes, str] | None, lead: Lead | None) -> list[Lead | None]:
    """Remembers it, and gives it as `_recall` does."""
    if key is not None:
        with _lock:
            _winners[key] = lead
    return [lead]
