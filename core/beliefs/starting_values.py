"""Values for a new belief."""

from typing import Any

from ..scene import Scene

_USUAL_ODDS = 0.9


def usual(scene: Scene, tool: str) -> dict[str, Any]:
    """Values to start from, where a gesture gives none: the middle of the output's range."""
    low, middle, high = (
        (0.25, 0.5, 0.75)
        if scene.classifies
        else (float(f"{v:.3g}") for v in scene.output_scaling.to_user([-0.4, 0, 0.4]))
    )
    by_tool: dict[str, dict[str, Any]] = {
        "range": {"low": low, "high": high},
        "interval": {"low": low, "high": high, "probability": _USUAL_ODDS},
        "near": {
            "tolerance": float(f"{(high - low) / 8:.1g}"),
            "value": middle if len(scene.inputs) == 2 else None,
        },
    }
    return by_tool.get(tool, {})
