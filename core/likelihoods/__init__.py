"""How an observation arises from the function. A module here is found by its `LIKELIHOOD`."""

from importlib import import_module
from pkgutil import iter_modules

from ..errors import InputError, quote, suggest
from ..scene import Scene
from .base import Likelihood

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
LIKELIHOODS: dict[str, Likelihood] = {
    module.LIKELIHOOD.name: module.LIKELIHOOD for module in _MODULES if hasattr(module, "LIKELIHOOD")
}


def likelihood_of(scene: Scene) -> Likelihood:
    """The one that the scene's `output.type` names."""
    name = scene.output.type
    if name not in LIKELIHOODS:
        raise InputError(f"output.type: {quote(name)} is not available. {suggest(name, LIKELIHOODS)}")
    return LIKELIHOODS[name]


__all__ = ["LIKELIHOODS", "Likelihood", "likelihood_of"]
