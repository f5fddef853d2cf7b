"""The defaults that shape a prior. docs/method.md gives their reasons."""

from ..scene.schema import Activation, Scene

# δ for one input, for two, and for more. Smaller makes a stiff wall; larger lets draws obey by going flat.
_SMOOTHING: dict[Activation, tuple[float, float, float]] = {
    "tanh": (0.2, 0.05, 0.02),
    "rbf": (0.3, 0.15, 0.02),
    "softplus": (0.15, 0.03, 0.02),
}
# Past this many rows a table can afford a wider prior, and MAP needs one not to underfit.
_FEW_ROWS = 100
_WIDE_SPREAD = 4.0


def default_activation(scene: Scene, rows: int) -> Activation:
    """tanh gives the least stiff densities, and can bend as sharply as a few rows ask.

    softplus carries a trend on between a large table's sparse rows.
    """
    inferred = (scene.network.wiggle or default_wiggle(scene, rows)) == "inferred"
    return "tanh" if scene.sketchable or (inferred and 0 < rows <= _FEW_ROWS) else "softplus"


def default_wiggle(scene: Scene, rows: int) -> float | str:
    """Inferred where there are rows to infer it from, and hidden units for it to act on."""
    return "inferred" if rows and scene.network.can_wiggle else 1.0


def default_spread(scene: Scene, rows: int) -> float | None:
    """The factor on the prior's width, or None for the usual one."""
    return _WIDE_SPREAD if rows > _FEW_ROWS and not scene.sketchable else None


def default_smoothing(scene: Scene, activation: Activation) -> float:
    """δ in  cos = ∇f · g / √(‖∇f‖² + δ²)."""
    return _SMOOTHING[activation][min(len(scene.features), 3) - 1]
