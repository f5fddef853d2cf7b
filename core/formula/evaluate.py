"""The value of a parsed formula."""

from collections.abc import Mapping
from functools import reduce
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from .tree import Call, Node

_TRUTH_VALUED = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
_TRUTH_VALUED |= {"logical_and", "logical_or", "logical_not"}


def evaluate(node: Node, values: Mapping[str, Any], xp: ModuleType = np) -> Any:
    """Evaluate with NumPy or `jax.numpy`. Truth is 1 or 0, and what is undefined is NaN or infinite.

    `values` has a number or an array for each variable, and they broadcast together.
    """
    with np.errstate(all="ignore"):
        return _evaluate(node, values, xp)


def _evaluate(node: Node, values: Mapping[str, Any], xp: ModuleType) -> Any:
    if not isinstance(node, Call):
        return values[node] if isinstance(node, str) else node
    arguments = [_evaluate(argument, values, xp) for argument in node.arguments]
    function = _normal_cdf(xp) if node.operation == "ndtr" else getattr(xp, node.operation)
    if node.operation == "where":
        return function(arguments[0] != 0, *arguments[1:])
    result = function(*arguments) if len(arguments) == 1 else reduce(function, arguments)
    return xp.where(result, 1.0, 0.0) if node.operation in _TRUTH_VALUED else result


def _normal_cdf(xp: ModuleType) -> Any:
    return import_module("scipy.special" if xp is np else "jax.scipy.special").ndtr
