"""Draw what you believe about a function, and watch Bayesian inference obey it."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if not (Path(__file__).parent / "core").is_dir():
    # Where git checked the links out as text files, the real folders are at the checkout's root.
    __path__.append(str(Path(__file__).resolve().parents[2]))

if TYPE_CHECKING:
    from priorpad.core.bnn.result import Result
    from priorpad.core.errors import InputError
    from priorpad.core.romc.result import SimulatorResult
    from priorpad.core.run import run
    from priorpad.core.scene import Scene, SimulatorScene, load
    from priorpad.core.study.result import TableResult

__all__ = ["InputError", "Result", "Scene", "SimulatorResult", "SimulatorScene", "TableResult", "load", "run"]

# Imported on first use, so that the command line answers without waiting for JAX.
_HOMES = {
    "InputError": "errors",
    "Result": "bnn.result",
    "Scene": "scene",
    "SimulatorResult": "romc.result",
    "SimulatorScene": "scene",
    "TableResult": "study.result",
    "load": "scene",
    "run": "run",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("priorpad")
    if name in _HOMES:
        return getattr(import_module(f"priorpad.core.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'priorpad' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
