"""The steps in which a card sets a belief's strength or odds, with their names."""

from priorpad.core.beliefs.kinds import firm_strength
from priorpad.core.scene import AnyScene, Belief
from priorpad.core.wording import rounded

_ODDS = (0.1, 0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
# As multiples of the default strength.
_STEPS = {
    0.003: "faint",
    0.01: "gentle",
    0.03: "gentle",
    0.1: "moderate",
    0.3: "moderate",
    1: "firm",
    3: "rigid",
}


def firmness(belief: Belief, scene: AnyScene) -> tuple[str, dict[float, str]]:
    """The belief's key that the card sets, and the names of its values."""
    if belief.probability is not None:
        return "probability", _odds_names(belief.probability)
    return "strength", _strength_names(belief, len(scene.features))


def _odds_names(probability: float) -> dict[float, str]:
    return {odds: f"{100 * odds:.4g}% sure" for odds in sorted({*_ODDS, probability})}


def _strength_names(belief: Belief, inputs: int) -> dict[float, str]:
    firm = firm_strength(belief, inputs)
    names = {round(firm * step, 6): word for step, word in _STEPS.items()}
    if belief.strength and belief.strength >= firm and not belief.firm:
        names[belief.strength] = "own"  # which many rows can outvote
    names.setdefault(belief.strength or 0.0, "own")
    return {strength: f"{word} (λ {rounded(strength, 6)})" for strength, word in sorted(names.items())}
