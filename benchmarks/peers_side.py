"""scikit-learn's and pyGAM's side of `benchmarks.real_data`. It runs in a Python of their own.

Arguments: a JSON file of tasks, and the JSON file to write. Each answer has, at the held-out rows, the mean
and standard deviation of the linear predictor, and the noise's.
"""

import json
import sys
import warnings
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from pygam import LinearGAM, LogisticGAM, PoissonGAM, l, s
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel


def gaussian_process(family: str, x: Any, y: Any, size: Any, new: Any) -> dict[str, Any]:
    """It has no family for counts, so it gets their empirical logits or log rates, with known variances."""
    variance = np.full(len(y), 1e-8)
    if family == "proportion":
        variance = 1 / (y + 0.5) + 1 / (size - y + 0.5)
        y = np.log((y + 0.5) / (size - y + 0.5))
    elif family == "count":
        variance = 1 / (y + 0.5)
        y = np.log((y + 0.5) / size)
    centre = x.mean(axis=0)
    spread = np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    kernel = ConstantKernel() * Matern(np.ones(x.shape[1]), nu=2.5) + WhiteKernel(0.1)
    restarts = 3 if len(y) < 500 else 0
    process = GaussianProcessRegressor(
        kernel, alpha=variance / y.var(), normalize_y=True, n_restarts_optimizer=restarts, random_state=0
    )
    mean, deviation = process.fit((x - centre) / spread, y).predict((new - centre) / spread, return_std=True)
    return {
        "mean": mean.tolist(),
        "sd": deviation.tolist(),
        "noise": 0.0,
    }  # the deviation has the noise in it


def additive(family: str, x: Any, y: Any, size: Any, new: Any, monotone: dict[int, str]) -> dict[str, Any]:
    """A spline for each input, or a slope for one of two values. The smoothing is by pyGAM's grid search."""
    terms = [
        s(i, constraints=monotone.get(i)) if len(set(column)) > 2 else l(i) for i, column in enumerate(x.T)
    ]
    terms = sum(terms[1:], terms[0])
    grid = {"lam": np.logspace(-3, 5, 17), "progress": False}
    if family == "proportion":
        trials = np.concatenate([np.arange(n) < k for k, n in zip(y, size, strict=True)])
        model = LogisticGAM(terms).gridsearch(np.repeat(x, size.astype(int), axis=0), trials, **grid)
    elif family == "count":
        # Its own search applies an exposure twice in 0.12, so the same search is made here.
        fits = [PoissonGAM(deepcopy(terms)).set_params(lam=lam) for lam in grid["lam"]]
        model = min(
            (each.fit(x, y, exposure=size) for each in fits), key=lambda each: each.statistics_["UBRE"]
        )
    else:
        model = LinearGAM(terms).gridsearch(x, y, **grid)
    design = model.terms.build_columns(new).toarray()
    deviation = np.sqrt(np.maximum(np.sum(design @ model.statistics_["cov"] * design, axis=1), 0))
    noise = 0.0
    if family == "regression":
        noise = np.sqrt(np.sum((y - model.predict(x)) ** 2) / (len(y) - model.statistics_["edof"]))
    return {"mean": (design @ model.coef_).tolist(), "sd": deviation.tolist(), "noise": float(noise)}


def answer(task: dict[str, Any]) -> dict[str, Any]:
    arrays = task["family"], *(np.array(task[key], dtype=float) for key in ("x", "y", "size", "new"))
    found = {"GP": gaussian_process(*arrays), "GAM": additive(*arrays, {})}
    return found | ({"GAM, belief": additive(*arrays, dict([task["monotone"]]))} if task["monotone"] else {})


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tasks = json.loads(Path(sys.argv[1]).read_text())
    Path(sys.argv[2]).write_text(json.dumps([answer(task) for task in tasks]))
