"""The drawer Sampler."""

from typing import Any

from ...session.controls import Control, Panel, refused, setting
from ...session.sketch_editor import SketchEditor
from ...widgets.plot_page import seed_field


def sampler_panel(editor: SketchEditor) -> Panel:
    def own(name: str, *described: Any, **more: Any) -> Control:
        return setting(editor, f"inference.{name}", *described, **more)

    yield from refused(editor, "inference")
    tip = (
        "HMC is exact once it has converged. VI is a quick approximation, and MAP one best fit. "
        "Auto takes HMC, or for a network on many rows draws by Laplace's approximation."
    )
    yield own(
        "method", "segments", "Method", tip, options={"auto": "auto", "HMC": "hmc", "VI": "vi", "MAP": "map"}
    )
    yield own("draws", "count", "Draws to keep", "After thinning, over all chains.")
    if editor.model.method == "hmc":
        yield own("chains", "count", "Chains", "They start apart, and have to agree.")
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
