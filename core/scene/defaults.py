"""The defaults that shape a prior. docs/method.md gives their reasons."""

from .beliefs import Belief
from .schema import Activation, Scene

# δ for one input, for two, and for more. Smaller makes a stiff wall; larger lets draws obey by going flat.
_SMOOTHING: dict[Activation, tuple[float, float, float]] = {
    "tanh": (0.2, 0.05, 0.02),
    "rbf": (0.3, 0.15, 0.02),
    "softplus": (0.15, 0.03, 0.02),
}
# For one input and for two. That of `near` counts the places at which a draw can stray independently.
_UNGUIDED_STRENGTH = {
    "range": (100_000.0, 300_000.0),
    "interval": (1.0, 1.0),
    "near": (6.0, 6.0),
    **dict.fromkeys(("convex", "concave"), (1_000.0, 3_000.0)),
}
LOG_ODDS_RANGE = (-6.0, 6.0)
# Past this many rows a table can afford a wider prior, and MAP needs one not to underfit.
_FEW_ROWS = 100
_WIDE_SPREAD = 4.0


def firm_strength(belief: Belief, features: int) -> float:
    """The default λ.

    A flat span in 1D needs more, as its error is not divided by the small δ². An invariance in 2D needs
    less, or a guide that the network cannot follow exactly is met by going flat; at the data, they prevent
    that. A squared cosine shrinks with the number of features, and a squared effect is small throughout.
    """
    if not belief.guided:
        return _UNGUIDED_STRENGTH[belief.type][features > 1]
    if belief.form != "cosine":
        return 300_000.0
    if features > 2:
        return 10_000.0 * min(features, 30) if belief.type == "invariant" else 500.0 * min(features, 100)
    if belief.type == "invariant":
        return 10_000.0 if features == 1 else 2_500.0 if belief.region == "data" else 500.0
    return 1_000.0


def default_activation(scene: Scene) -> Activation:
    """tanh gives the least stiff densities; softplus carries a trend on between a table's sparse rows."""
    return "tanh" if scene.sketchable else "softplus"


def default_spread(scene: Scene, rows: int) -> float | None:
    return _WIDE_SPREAD if rows > _FEW_ROWS and not scene.sketchable else None


def default_reach(features: int) -> float:
    """The ε of a push or a hint. On the pad the paper's 0.35 would step over a wiggle."""
    return 0.35 if features > 2 else 0.15


def default_smoothing(scene: Scene) -> float:
    return _SMOOTHING[scene.network.activation or default_activation(scene)][min(len(scene.features), 3) - 1]
