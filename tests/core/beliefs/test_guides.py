import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from priorpad.core.beliefs.guides import stretches
from priorpad.core.run import prepare
from tests.scenes import flat, plane, rises


def test_a_formula_points_along_its_gradient_in_scaled_inputs():
    inputs = [{"name": "x", "range": [1990, 2020]}, {"name": "y", "range": [1e6, 9e6]}]
    demand = prepare(plane(rises("(x - 2000)^2 * log(y) + y/1e4"), inputs=inputs)).fields[0].demand(64)

    def guide(scaled):
        x = 15 * scaled[0] + 5
        y = 5e6 + 4e6 * scaled[1]
        return x**2 * jnp.log(y) + y / 1e4

    gradients = np.array(jax.vmap(jax.grad(guide))(demand.points))
    assert demand.directions == pytest.approx(
        gradients / np.linalg.norm(gradients, axis=1)[:, None], abs=1e-4
    )


@pytest.mark.parametrize("guide", ["sqrt(x^2 + y^2)", "log(x^2 + y^2)", "x*y"])
def test_an_isolated_singular_point_asks_for_nothing(guide):
    data = {"rows": [{"x": 0, "y": 0, "z": 0}, {"x": 0.5, "y": 0.5, "z": 0}]}
    demand = prepare(plane(rises(guide, region="data"), data=data)).fields[0].demand(64)
    assert demand.directions == pytest.approx(np.array([[0, 0], [0.5**0.5] * 2]))


def test_opposite_strokes_do_not_cancel_for_invariance():
    strokes = {"strokes": [[[-0.8, -0.5], [0.8, -0.5]], [[0.8, 0.5], [-0.8, 0.5]]]}
    directions, _ = prepare(plane(flat(strokes))).fields[0].read(np.array([[0.0, 0.0], [0.3, 0.4]]))
    assert np.abs(directions) == pytest.approx(np.array([[1, 0], [1, 0]]), abs=1e-6)


def test_a_loop_gives_a_field_that_circles():
    angles = np.linspace(0, 2 * np.pi, 50)
    loop = {"strokes": [(0.7 * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()]}
    demand = prepare(plane(flat(loop))).fields[0].demand(200)
    outwards = demand.points / np.linalg.norm(demand.points, axis=1)[:, None]
    assert np.mean(np.sum(outwards * demand.directions, axis=1) ** 2) < 0.01


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("height", [1e-6, 1e6])
def test_a_shaky_curve_is_read_as_its_stretches(seed, height):
    x = np.linspace(0, 1, 120)
    tremor = 0.01 * np.random.default_rng(seed).normal(size=120)
    found = stretches(
        np.column_stack([x, height * (np.interp(x, [0, 0.3, 0.7, 1], [0, 1, 1, 0.2]) + tremor)])
    )
    assert [stretch.sign for stretch in found] == [1, 0, -1]
    assert [found[1].start, found[1].end] == pytest.approx([0.3, 0.7], abs=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_a_level_top_a_fifth_wide_neither_rises_nor_falls_though_the_hand_rounds_and_drifts(seed):
    rng = np.random.default_rng(seed)
    x = np.linspace(0, 1, 68)
    meant = np.interp(x, [0, 0.4, 0.6, 1], [0, 1, 1 - rng.uniform(0, 0.04), 0.3])
    drawn = gaussian_filter1d(meant + 0.01 * rng.normal(size=68), 1.2, mode="nearest")
    found = stretches(np.column_stack([x, drawn]))
    assert found[0].sign == 1 and found[-1].sign == -1 and found[0].end < 0.46 and found[-1].start > 0.54


def test_the_top_of_a_hill_is_not_called_flat():
    x = np.linspace(0, np.pi, 60)
    assert [stretch.sign for stretch in stretches(np.column_stack([x, np.sin(x)]))] == [1, -1]
