"""The classifier two-sample test of Lueckmann and others (2021), and their reference posteriors."""

import numpy as np
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neural_network import MLPClassifier

from benchmarks.data import DATA
from priorpad.core.arrays import Floats


def sbibm_case(task: str, number: int) -> tuple[Floats, Floats]:
    """An observation, and draws from its posterior."""
    folder = DATA / "sbibm" / task / f"obs{number}"
    observed, reference = (
        np.loadtxt(folder / f"{name}.csv", delimiter=",", skiprows=1) for name in ("observation", "reference")
    )
    return observed, reference


def c2st(reference: Floats, samples: Floats) -> float:
    """The 5-fold accuracy of a classifier that tells the two apart. 0.5 means that it cannot."""
    # Their layers are ten times as wide as the dimension. Past twenty, that would take many minutes.
    points = (np.concatenate([reference, samples]) - reference.mean(axis=0)) / reference.std(axis=0)
    labels = np.repeat([0, 1], [len(reference), len(samples)])
    classifier = MLPClassifier((min(10 * reference.shape[1], 200),) * 2, max_iter=1_000, random_state=0)
    return float(
        cross_val_score(
            classifier, points.astype(np.float32), labels, cv=KFold(5, shuffle=True, random_state=0)
        ).mean()
    )
