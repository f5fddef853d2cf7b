"""Each likelihood's loss against SciPy's density."""

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import priorpad
from priorpad.core.likelihoods import likelihood_of
from tests.scenes import line

Y = np.array([0.0, 1.0, 1.0, 0.0, 1.0])
CASES = {
    "regression": ({"range": [-2, 6], "noise": 0.7}, lambda f: stats.norm.logpdf(Y, f, 0.7)),
    "classification": ({}, lambda f: stats.bernoulli.logpmf(Y, expit(f))),
}


@pytest.mark.parametrize("name", CASES)
def test_the_loss_is_the_negative_log_density_up_to_a_constant(name):
    output, log_density = CASES[name]
    scene = priorpad.load(line(output={"name": "y", "type": name, **output}))
    likelihood = likelihood_of(scene)
    scaling = scene.output_scaling
    constants = likelihood.constants(scene, scaling, len(Y))
    gaps = []
    for raw in np.random.default_rng(0).normal(size=(4, len(Y))):
        misfit = likelihood.misfit(jnp, raw, likelihood.targets(Y, scaling), constants).sum()
        gaps.append(float(likelihood.loss(jnp, misfit, constants)) + log_density(scaling.to_user(raw)).sum())
    assert np.ptp(gaps) < 1e-3


def test_an_unknown_output_type_is_refused_with_the_nearest_one():
    with pytest.raises(priorpad.InputError, match=r"output\.type.*classification"):
        priorpad.load(line(output={"name": "y", "type": "clasification"}))
