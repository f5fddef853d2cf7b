"""Draw what you believe about a function, and watch Bayesian inference obey it."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if not (Path(__file__).parent / "core").is_dir():
    # Where git checked the links out as text files, the real folders are at the checkout's root.
    __path__.append(str(Path(__file__).resolve().parents[2]))

if TYPE_CHECKING:
    from priorpad.core.errors import InputError
    from priorpad.core.loading import load
    from priorpad.core.results.result import Result
    from priorpad.core.romc.black_box.objective import (
        Objective,
        Optimiser,
        Region,
        RegionBuilder,
        Surrogate,
    )
    from priorpad.core.romc.result import SimulatorResult
    from priorpad.core.run import run
    from priorpad.core.scene import Scene, SimulatorScene
    from priorpad.dashboard.export.formats import export
    from priorpad.figures import figure
    from priorpad.notebook_pad import pad
    from priorpad.simulators import romc

__all__ = [
    "InputError",
    "Objective",
    "Optimiser",
    "Region",
    "RegionBuilder",
    "Result",
    "Scene",
    "SimulatorResult",
    "SimulatorScene",
    "Surrogate",
    "export",
    "figure",
    "load",
    "pad",
    "romc",
    "run",
]

# Imported on first use, so that the command line answers without waiting for JAX.
_MODULES = {
    "InputError": "core.errors",
    **dict.fromkeys(
        ["Objective", "Optimiser", "Region", "RegionBuilder", "Surrogate"],
        "core.romc.black_box.objective",
    ),
    "Result": "core.results.result",
    **dict.fromkeys(["Scene", "SimulatorScene", "load"], "core.loading"),
    "SimulatorResult": "core.romc.result",
    "export": "dashboard.export.formats",
    "figure": "figures",
    "pad": "notebook_pad",
    "romc": "simulators",
    "run": "core.run",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("priorpad")
    if name in _MODULES:
        return getattr(import_module(f"priorpad.{_MODULES[name]}"), name)
    raise AttributeError(f"module 'priorpad' has no attribute {name!r}")


def _register_display() -> None:
    from priorpad.core.notebook_display import NotebookDisplay

    modules = {"figure": "figures", "as_bundle": "figures", "to_arviz": "core.export.draws"}
    NotebookDisplay.lookup = lambda name: getattr(
        import_module(f"priorpad.{modules.get(name, 'overview')}"), name
    )


_register_display()


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
