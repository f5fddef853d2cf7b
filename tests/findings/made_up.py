"""Results without sampling: a model that is linear in its weights has an exact Gaussian posterior."""

from collections import deque
from dataclasses import replace

import numpy as np
import pandas as pd
import scipy

from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.workers import free_draws
from priorpad.core.results import stream
from priorpad.core.results.result import Result
from priorpad.core.run import prepare
from tests.scenes import line

NOISE = 0.3
X = np.linspace(0, 10, 48)


def straight(truth, *beliefs, x=X, seed=0, noise=NOISE, **more):
    """A straight line's scene, with rows around `truth`. `noise` is what it states."""
    y = truth(x) + np.random.default_rng(seed).normal(0, NOISE, len(x))
    usual = {
        "output": {"name": "y", "range": [0, 10], "noise": noise},
        "data": {"rows": pd.DataFrame({"x": x, "y": y})},
    }
    return line(*beliefs, **usual | ({} if "model" in more else {"network": {"hidden": []}}) | more)


def draws_at(model, positions, **parts):
    return Draws(model, "hmc", list(positions.reshape(-1, 8, positions.shape[1])), **parts)


def exact(model, *, level=False):
    """The posterior without beliefs or, if `level`, among constant functions, which obey any direction."""
    size = model.architecture.size
    values = model.functions(np.eye(size + 1, size)).values(model.data.x).astype(float)
    design = (values[:-1] - values[-1]).T / NOISE
    basis = scipy.linalg.null_space(design - design.mean(axis=0), 1e-5) if level else np.eye(size)
    design = design @ basis
    covariance = np.linalg.inv(np.eye(basis.shape[1]) + design.T @ design)
    mean = covariance @ design.T @ (model.data.y - values[-1]) / NOISE
    positions = np.random.default_rng(0).multivariate_normal(mean, covariance, 800) @ basis.T
    return draws_at(model, positions, has_data=True)


def result_of(model, **fitted):
    return Result(model, free_draws(model), fitted, None, {})


def finished(steps):
    """What a generator returns."""
    returned = []

    def outer():
        returned.append((yield from steps))

    deque(outer(), maxlen=0)
    return returned[0]


def fitted(scene, steps=(stream._checked, stream._judged)):
    """After these steps of a run. Beliefs make the posterior level, unless they have odds and give way."""
    model = prepare(scene)
    alone = exact(model)
    binds = any(belief.imposed and not belief.probability for belief in model.scene.beliefs)
    parts = {"posterior": exact(model, level=binds), "data_alone": alone} if model.has_beliefs else {}
    result = result_of(model, **parts or {"posterior": alone})
    for step in steps:
        result = replace(result, **finished(step(result)))
    return result
