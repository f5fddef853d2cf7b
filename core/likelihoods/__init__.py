"""How an observation arises from the function. A module here is found by its `LIKELIHOODS`."""

from importlib import import_module
from pkgutil import iter_modules

from ..errors import InputError, listed, quote, suggest
from ..scene import Scene
from .base import Likelihood

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
_ALL: list[Likelihood] = [each for module in _MODULES for each in getattr(module, "LIKELIHOODS", ())]
_SWITCHES = frozenset(switch for each in _ALL for switch in each.switches)


def likelihood_of(scene: Scene) -> Likelihood:
    """The one that the scene's `output` names by its type and its switches."""
    output = scene.output
    of_type = {each.switches: each for each in _ALL if each.name == output.type}
    if not of_type:
        names = dict.fromkeys(each.name for each in _ALL)
        raise InputError(f"output.type: {quote(output.type)} is not available. {suggest(output.type, names)}")
    for key in sorted(_SWITCHES.union(*(each.keys for each in _ALL))):
        owners = dict.fromkeys(each.name for each in _ALL if key in each.keys | each.switches)
        if getattr(output, key) and output.type not in owners:
            raise InputError(
                f"output.{key}: the type {quote(output.type)} has no {key} setting; leave it out. "
                f"It belongs to {listed(map(quote, owners))}."
            )
    return of_type[frozenset(switch for switch in _SWITCHES if getattr(output, switch))]


__all__ = ["Likelihood", "likelihood_of"]
