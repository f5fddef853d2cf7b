"""The fast density against a plain one that uses nested autodiff."""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, stats

from priorpad.core.models.kinds.network import Architecture
from priorpad.core.run import prepare
from tests.scenes import flat, line, plane, rises, rows

PLAIN = {"tanh": jnp.tanh, "rbf": lambda z: jnp.exp(-(z**2)), "softplus": lambda z: jnp.logaddexp(0, z)}


def plain_network(architecture, weights, x):
    widths = [architecture.inputs, *architecture.hidden, 1]
    for index, (fan_in, fan_out) in enumerate(pairwise(widths)):
        matrix, bias, weights = jnp.split(weights, [fan_in * fan_out, (fan_in + 1) * fan_out])
        x = (PLAIN[architecture.activation](x) if index else x) @ matrix.reshape(fan_in, fan_out) + bias
    return x[0]


@pytest.mark.parametrize("activation", PLAIN)
@pytest.mark.parametrize(("inputs", "hidden"), [(1, (5,)), (2, (5,)), (2, (4, 1)), (1, (3, 4, 5))])
def test_the_closed_form_gradient_matches_autodiff(activation, inputs, hidden):
    architecture = Architecture(inputs, hidden, activation)
    rng = np.random.default_rng(0)
    weights = jnp.array(rng.normal(size=architecture.size))
    x = jnp.array(rng.normal(size=(7, inputs)))
    values, gradients = jax.jit(
        jax.vmap(jax.value_and_grad(lambda p: plain_network(architecture, weights, p)))
    )(x)
    np.testing.assert_allclose(jax.jit(architecture.value)(weights, x.T), values, atol=1e-5)
    np.testing.assert_allclose(jax.jit(architecture.gradient)(weights, x.T).T, gradients, atol=1e-4)


def density_of(model, position, **parts):
    target = model.target(**parts)
    return jax.jit(target.density)(jnp.array(position, dtype=jnp.float32), target.arguments, 0.0)


@pytest.mark.parametrize("inputs", [1, 2])
@pytest.mark.parametrize("classifies", [False, True])
def test_the_density_and_its_gradient_match_the_formula(inputs, classifies):
    rng = np.random.default_rng(1)
    x = rng.uniform(-1, 1, (70, inputs))
    y = rng.integers(2, size=70) if classifies else rng.normal(size=70)
    scene = plane(
        rises("-x", region="data", strength=30),
        flat("x", region="data", strength=7),
        inputs=plane()["inputs"][:inputs],
        output={"name": "z", "range": [-1, 3]}
        | ({"type": "classification"} if classifies else {"noise": 0.8}),
        network={"hidden": [4, 3], "weight_sd": 0.7, "smoothing": 0.25},
        data={"rows": [dict(zip("xy", p, strict=False), z=z) for p, z in zip(x, y, strict=True)]},
    )
    model = prepare(scene)

    def plain(position):
        f, slopes = jax.vmap(
            jax.value_and_grad(lambda p: plain_network(model.architecture, 0.7 * position, p))
        )(x)
        cosine = slopes[:, 0] / jnp.sqrt(jnp.sum(slopes**2, axis=1) + 0.25**2)
        invariance = slopes[:, 0] ** 2 if inputs == 1 else cosine**2
        f = 1 + 2 * f
        fit = (
            jnp.where(y, jax.nn.log_sigmoid(f), jax.nn.log_sigmoid(-f))
            if classifies
            else -((f - y) ** 2) / 1.28
        )
        return (
            -position @ position / 2
            - jnp.mean(30 * jnp.minimum(-cosine, 0) ** 2 + 7 * invariance)
            + fit.sum()
        )

    position = rng.normal(size=model.architecture.size)
    value, gradient = density_of(model, position, beliefs=True, data=True)
    expected_value, expected_gradient = jax.jit(jax.value_and_grad(plain))(position)
    assert float(value) == pytest.approx(float(expected_value), rel=1e-4)
    np.testing.assert_allclose(gradient, expected_gradient, rtol=1e-3, atol=1e-3)


def test_inferred_noise_is_integrated_out():
    model = prepare(line(network={}, data=rows((1, 2), (4, 6), (8, 5))))
    positions = np.random.default_rng(2).normal(size=(2, model.architecture.size))

    def by_quadrature(position):
        misses = (model.functions(position[None]).predict(model.data.x)[0] - model.data.y) / 5

        def joint(variance):
            return stats.norm.pdf(misses, 0, variance**0.5).prod() * stats.invgamma.pdf(
                variance, 1, scale=0.0025
            )

        return np.log(integrate.quad(joint, 0, np.inf, epsabs=0)[0]) - position @ position / 2

    first, second = (density_of(model, position, beliefs=False, data=True)[0] for position in positions)
    assert first - second == pytest.approx(
        by_quadrature(positions[0]) - by_quadrature(positions[1]), abs=1e-3
    )


def test_the_gradient_is_finite_where_the_function_is_flat():
    model = prepare(plane(rises("sqrt(x^2 + y^2)"), flat("atan2(y, x)")))
    value, gradient = density_of(model, np.zeros(model.architecture.size), beliefs=True, data=False)
    assert value == 0
    assert np.isfinite(gradient).all()
