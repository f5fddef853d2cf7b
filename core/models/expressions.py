"""What a formula model computes at one point: a typed formula, or a JAX function of the user's."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.extend.core import jaxpr_as_fun

from .. import formula
from ..errors import InputError, at, listed, quote, users_code
from ..formula import Node
from ..programs import in_precision
from ..scene import Scene
from ..scene.code import imported
from ..scene.formula_trees import by_group, grouped_tree, linked


@dataclass(frozen=True)
class Typed:
    tree: Node
    inputs: tuple[str, ...]
    parameters: tuple[str, ...]

    def __call__(self, x: Array, parameters: Array) -> Array:
        """From vectors in the user's units."""
        return jnp.asarray(formula.evaluate(self.tree, self._named(x, parameters), jnp), x.dtype)

    def has_pole(self, path: Array, parameters: Array) -> Array:
        """Whether between two neighbours of `path` (inputs, points) it divides by zero."""
        values = self._named(path, parameters)

        def changes_sign(node: Node) -> Array:
            signs = jnp.broadcast_to(jnp.sign(formula.evaluate(node, values, jnp)), path.shape[1:])
            return signs[1:] * signs[:-1] < 0

        # Where the numerator passes through zero too, the two may well cancel.
        poles = [
            jnp.any(changes_sign(bottom) & ~changes_sign(top))
            for top, bottom in formula.quotients(self.tree)
            if formula.variables(bottom) & set(self.inputs)
        ]
        return jnp.any(jnp.array([False, *poles]))

    def _named(self, x: Array, parameters: Array) -> dict[str, Array]:
        return dict(zip([*self.inputs, *self.parameters], [*x, *parameters], strict=True))


@dataclass(frozen=True)
class Traced:
    """Equal where they compute the same, so a function whose globals have changed is compiled anew."""

    program: str
    run: Callable[..., Any] = field(compare=False)

    def __call__(self, x: Array, parameters: Array) -> Array:
        return jnp.asarray(self.run(x, parameters)[0])

    def has_pole(self, path: Array, parameters: Array) -> Array:
        """Code is not looked into."""
        return jnp.asarray(False)


def expression_of(scene: Scene) -> Typed | Traced:
    """Of a resolved scene that has a model."""
    assert scene.model is not None
    names = tuple(each.name for each in scene.parameters)
    if scene.model.formula is not None:
        return Typed(grouped_tree(scene), scene.features, names)
    own = {each.name: by_group(each, scene) for each in scene.model.parameters}
    with at("model.function"):
        return _traced(imported(scene.model.function), scene.features, names, own, linked(scene.model, "f"))


def _traced(
    function: Callable[..., Any],
    inputs: tuple[str, ...],
    parameters: tuple[str, ...],
    own: dict[str, Node],
    link: Node,
) -> Traced:
    """`own` has the parameters that the function takes, in terms of those that are sampled.

    `link` leads from its value `f` to what `predict` gives.
    """
    names = [*inputs, *own]
    try:
        inspect.signature(function).bind(**dict.fromkeys(names))
    except (TypeError, ValueError):
        raise InputError(f"it has to take {listed(map(quote, names), 20)} as arguments by name.") from None

    def at_one_point(x: Array, values: Array) -> Array:
        known = dict(zip([*inputs, *parameters], [*x, *values], strict=True))
        given = {name: formula.evaluate(own.get(name, name), known, jnp) for name in names}
        value = jnp.reshape(function(**given), ()).astype(x.dtype)
        return jnp.asarray(formula.evaluate(link, {"f": value}, jnp))

    blanks = [np.zeros(len(each)) for each in (inputs, parameters)]
    with in_precision(np.float64):
        with users_code("it has to give one number, by operations that JAX can differentiate. It"):
            traced = jax.make_jaxpr(at_one_point)(*blanks)
            run = jaxpr_as_fun(traced)
            jax.eval_shape(jax.grad(lambda x, values: run(x, values)[0], (0, 1)), *blanks)
        return Traced(jax.jit(run).lower(*blanks).as_text(), run)
