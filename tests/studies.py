"""Studies with subjects, limits and known errors: made-up ones, and the scenes of three classic tables."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.scenes import formula

DATA = Path(__file__).with_name("data")
SLEEP = {"inputs": ["days"], "output": {"name": "reaction"}, "data": {"file": str(DATA / "sleep.csv")}}
ORANGE = {
    "inputs": ["age"],
    "output": {"name": "circumference"},
    "data": {"file": str(DATA / "orange.csv")},
    "model": formula("top / (1 + exp((mid - age) / pace))", top=[0, 500], mid=[0, 2_000], pace=[10, 1_500]),
}
MOTORS = {
    "inputs": [{"name": "temperature", "range": [120, 230]}],
    "output": {"name": "hours", "scale": "log", "event": "failed"},
    "data": {"file": str(DATA / "motors.csv")},
    "model": formula("exp(a + b * (1000 / (temperature + 273.2) - 2.2))", a=[0, 20], b=[0, 30]),
}


def visits(count=12, each=6, *, level=1.0, slope=0.0, sites=0, raters=0, kind="regression", seed=0):
    """Patients about the curve sin(x / 3), who may be nested in sites and crossed with raters."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(count), each)
    x = np.tile(np.linspace(0, 10, each), count)
    f = (
        np.sin(x / 3)
        + level * rng.normal(size=count)[who]
        + slope * rng.normal(size=count)[who] * (x / 5 - 1)
    )
    rows = {"patient": [f"P{index}" for index in who], "x": x}
    if sites:
        rows["site"] = [f"S{index % sites}" for index in who]
        f += 1.5 * rng.normal(size=sites)[who % sites]
    if raters:
        rater = rng.integers(raters, size=len(x))
        rows["rater"] = [f"R{index}" for index in rater]
        f += 0.7 * rng.normal(size=raters)[rater]
    outputs = {
        "regression": f + 0.3 * rng.normal(size=len(x)),
        "count": rng.poisson(np.exp(f + 0.5)),
        "classification": 1 * (rng.random(len(x)) < expit(1.5 * f)),
    }
    return pd.DataFrame(rows | {"y": outputs[kind]})


def study(rows, output=(), **more):
    return {
        "inputs": ["x"],
        "output": {"name": "y", **dict(output)},
        "data": {"rows": pd.DataFrame(rows)},
        **more,
    }


def trial(seed):
    """Twelve people in two arms that do not differ, seen ten times each."""
    rng = np.random.default_rng(seed)
    who, week = np.divmod(np.arange(120), 10)
    y = 50 + rng.normal(0, 8, 12)[who] + 1.5 * week + rng.normal(0, 2, 120)
    arm = np.where(who % 2, "drug", "placebo")
    rows = pd.DataFrame({"subject": [f"P{index}" for index in who], "arm": arm, "week": week, "y": y})
    model = formula("a + b*week + d*`arm=drug`", a=[0, 100], b=[-10, 10], d=[-50, 50])
    return study(rows, inputs=["week", "arm"], model=model)


def decay(limit=1.0):
    """The doses, the true concentrations, and those as a laboratory reports them."""
    x = np.repeat([1.0, 2, 4, 8, 12, 16, 20, 24], 6)
    y = (20 * np.exp(-0.2 * x + np.random.default_rng(13).normal(0, 0.5, len(x)))).round(3)
    return x, y, [f"<{limit:g}" if value < limit else value for value in y.tolist()]
