"""Each of the sampler's shortcuts, measured by leaving it out: `python -m benchmarks.shortcuts [CASE…]`.

One that saves under a third of the CPU time, and mends no wrong answer, is not worth its code.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

import priorpad
from benchmarks.report import Row, report
from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.shortcuts import PosteriorShortcuts
from priorpad.core.fitting.workers import worker
from priorpad.core.inference import chains, smc, warm_up
from priorpad.core.inference.transport import Frame
from priorpad.core.run import prepare

SEEDS = range(3)
WORTH = 1.5
CUT_OFF = 4  # times the CPU time with everything, after which a run is given up


def with_target(change: Callable[[Any], dict[str, Any]]) -> Any:
    original = Model.target

    def target(model: Model, **parts: Any) -> Any:
        whole = original(model, **parts)
        return replace(whole, **change(whole))

    return patch.object(Model, "target", target)


def unit_frame(population: smc.Population, original: Any = smc.Population.frame_at_best) -> Frame:
    best = original(population).centre
    return Frame.straight(best, np.eye(len(best)))


WITHOUT: dict[str, AbstractContextManager[Any]] = {
    "relaxed walls": with_target(lambda _: {"walls": None}),
    "masses": with_target(lambda _: {"mass": 1.0}),
    "the reflection": with_target(lambda target: {"mirror": np.abs(target.mirror)}),
    "several iterations a call": patch.object(chains.Chains, "most_iterations", 1),
    "tuned trajectories": patch.object(warm_up.WarmUp, "leapfrog_steps", 10),
    "whitening": patch.object(PosteriorShortcuts, "whitening_cost", lambda *_: np.inf),
    "bends in the frame": patch.object(Frame, "bent", Frame.of),
    "jumps": patch.object(smc.Population, "_jump", lambda _, positions: positions),
    "the search for modes": patch.object(smc.Population, "search", lambda *_: iter(())),
    "preconditioning": patch.object(smc.Population, "frame_at_best", unit_frame),
}


def of_rows(x: Floats, y: Floats, noise: float, **parts: Any) -> dict[str, Any]:
    rows = pd.DataFrame({"x": x, "y": y + np.random.default_rng(0).normal(0, noise, len(x))})
    return {"inputs": ["x"], "output": {"name": "y"}, "data": {"rows": rows}} | parts


def formula(text: str, **priors: Any) -> dict[str, Any]:
    keys = [each if isinstance(each, dict) else {"range": each} for each in priors.values()]
    return {
        "formula": text,
        "parameters": [{"name": name} | key for name, key in zip(priors, keys, strict=True)],
    }


def error_of_shares(draws: Draws) -> float:
    """The wave is the same a turn later, so only the prior weighs its modes."""
    peaks = 1 + 2 * np.pi * np.arange(-2, 3)
    shares = stats.norm.pdf(peaks, 2, 3) / stats.norm.pdf(peaks, 2, 3).sum()
    found = np.mean(np.abs(draws.parameters["phase"].to_numpy()[:, None] - peaks) < 1, axis=0)
    return float(np.abs(found - shares).max())


def error_of_deviation(draws: Draws) -> float:
    """Relative, of a straight line's slope."""
    return float(abs(draws.parameters["b"].std() * np.sqrt(len(NARROW)) * NARROW.std() / 0.1 - 1))


class Case(NamedTuple):
    scene: dict[str, Any]
    distribution: Any
    left_out: list[str]
    error: Callable[[Draws], float] | None = None


MANY = np.random.default_rng(1).uniform(0, 10, 2_000)
NARROW = np.linspace(7, 13, 100)
LONG = np.linspace(0, 30, 300)
RIDGE = formula("a * (b + x)^(-1 / c)", a=[-10_000, 0], b=[0, 200], c=[0.2, 3])
WAVE = formula("c + A * sin(w * x + phase)", c=[-5, 5], A=[0, 10], w=[0.1, 3], phase={"normal": [2, 3]})
LINE = formula("a + b * x", a=[-10, 10], b=[-10, 10])
CASES = {
    "cars": Case(
        priorpad.load("cars").to_dict() | {"smooth": None, "network": {"wiggle": 1}},
        "posterior",
        ["relaxed walls", "masses", "several iterations a call"],
    ),
    "circles": Case(priorpad.load("circles").to_dict(), "prior", ["the reflection", "tuned trajectories"]),
    "rows": Case(
        of_rows(
            MANY,
            np.tanh(MANY - 4) + MANY / 10,
            0.2,
            beliefs=[{"type": "monotone", "guide": "x"}],
            network={"wiggle": 1},
        ),
        "posterior",
        ["whitening"],
    ),
    "ridge": Case(
        of_rows(NARROW, -2_500 * (47 + NARROW) ** (-1 / 0.93), 0.001, model=RIDGE),
        "posterior",
        ["bends in the frame"],
    ),
    "wave": Case(
        of_rows(LONG, 1 + 2 * np.sin(1.3 * LONG + 1), 0.02, model=WAVE),
        "posterior",
        ["jumps", "the search for modes"],
        error_of_shares,
    ),
    "line": Case(
        of_rows(
            NARROW,
            1 + NARROW,
            0.1,
            model=LINE,
            inference={"method": "vi"},
            output={"name": "y", "noise": 0.1},
        ),
        "posterior",
        ["preconditioning"],
        error_of_deviation,
    ),
}


def measured(case: Case, seed: int, most_seconds: float = np.inf) -> tuple[float, ...]:
    """CPU seconds, leapfrog steps a chain, whether it settled, and its error."""
    model = prepare(case.scene | {"seed": seed})
    assert isinstance(model, Model)
    with patch.object(chains, "iterate", side_effect=chains.iterate) as iterate:
        started = time.process_time()
        running = worker(model, case.distribution, model.method)
        while not (draws := running.draws()).done and time.process_time() - started < most_seconds:
            running.advance()
        seconds = time.process_time() - started
    steps = sum(len(call.args[3]) * call.args[4] for call in iterate.call_args_list)
    return seconds, steps, draws.converged, case.error(draws) if case.error else 0.0


def rows(name: str) -> Iterator[Row]:
    """The variants take turns within each seed, as the machine's speed drifts."""
    case = CASES[name]
    measured(case, 99)
    runs: dict[str, list[tuple[float, ...]]] = {each: [] for each in ["nothing", *case.left_out]}
    for seed in SEEDS:
        for each, found in runs.items():
            with WITHOUT.get(each, nullcontext()):
                found.append(
                    measured(case, seed, np.inf if each == "nothing" else CUT_OFF * runs["nothing"][-1][0])
                )
    whole = np.array(runs["nothing"]).T
    for each, found in runs.items():
        seconds, steps, settled, errors = np.array(found).T
        label = name if each == "nothing" else f"{name}, without {each}"
        if each == "nothing":
            yield Row(f"{label}: CPU seconds", seconds)
        else:
            yield Row(f"{label}: times the CPU time", seconds / whole[0], least=0 if case.error else WORTH)
            yield Row(f"{label}: times the steps", steps / np.maximum(whole[1], 1), least=0)
        yield Row(f"{label}: runs that settled", [settled.sum()])
        if case.error:
            yield Row(f"{label}: error", errors)


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        sys.exit(not report(row for name in sys.argv[1:] or CASES for row in rows(name)))
