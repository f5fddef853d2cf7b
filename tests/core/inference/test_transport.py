import numpy as np
import pytest

from priorpad.core.inference.transport import Frame


@pytest.mark.parametrize("size", [1, 2, 7])
def test_a_bent_frame_is_a_change_of_variables_with_a_constant_jacobian(size):
    rng = np.random.default_rng(size)
    cloud = rng.normal(size=(1_000, size)) * 0.3 ** np.arange(size)
    cloud[:, 1:] = 0.1 * (cloud[:, 1:] + cloud[:, :1] ** 2)
    frame = Frame.bent(cloud)
    assert frame.bends.any() == (size > 1)
    # Also far outside the cloud.
    coordinates = 4 * rng.normal(size=(20, size))
    np.testing.assert_allclose(frame.to_coordinates(frame.to_positions(coordinates)), coordinates, atol=1e-6)
    steps = 1e-5 * np.eye(size)
    for point in coordinates:
        jacobian = (frame.to_positions(point + steps) - frame.to_positions(point - steps)) / 2e-5
        assert abs(np.linalg.det(jacobian)) == pytest.approx(abs(np.linalg.det(frame.basis)), rel=1e-3, abs=0)


def test_it_finds_the_thickness_of_a_parabola():
    along, across = np.random.default_rng(0).normal(size=(2, 1_000))
    along = np.concatenate([along, -along])
    cloud = np.column_stack([along, 0.2 * along**2 + 1e-3 * np.tile(across, 2)])
    assert abs(np.linalg.det(Frame.bent(cloud).basis)) == pytest.approx(1e-3, rel=0.1)
