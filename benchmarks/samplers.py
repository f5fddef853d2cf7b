"""The network's ESS a second, beside NUTS and the paper's recipe: `python -m benchmarks.samplers`."""

import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest.mock import patch

import autograd
import autograd.numpy as anp
import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.hmc import hmc

import priorpad
from benchmarks.against_release import written
from benchmarks.real_tables import table_of
from benchmarks.report import Row, report
from priorpad.core.arrays import Floats
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.workers import worker
from priorpad.core.inference.diagnostics import diagnose
from priorpad.core.inference.sampler import Sampler
from priorpad.core.likelihoods.noise_prior import USUAL
from priorpad.core.run import prepare
from priorpad.core.steps import finished

PROBLEMS = {
    "1D prior": ("cars", "prior"),
    "1D posterior": ("cars", "posterior"),
    "2D invariant prior": ("circles", "prior"),
    "2D classification posterior": ("penguins", "posterior"),
    "auto, 392 rows": ("auto", "posterior"),
    "dnase, 176 rows": ("dnase", "posterior"),
}
TABLES = {
    "auto": (["weight"], {"name": "mpg"}, "-weight"),
    "dnase": (["concentration"], {"name": "density"}, "concentration"),
}
SEEDS = range(3)
CORES = 2
NUTS_WARM_UP = 300
NUTS_DRAWS = 600


def model_of(name: str, seed: int, **inference: Any) -> Any:
    scene = written(table_of(name), *TABLES[name]) if name in TABLES else priorpad.load(name).to_dict()
    scene["output"] |= {} if scene["output"].get("classes") else {"noise_prior": "range"}
    return prepare(scene | {"smooth": None, "network": {"wiggle": 1}, "seed": seed, "inference": inference})


def ordinary_energy(model: Model, with_data: bool, xp: Any, slopes_of: Any) -> Callable[[Any], Any]:
    """Minus the log density, with ∇f by automatic differentiation inside it."""
    scene = model.scene
    inputs = model.architecture.inputs
    table = np.concatenate([clause.rows for clause in model.clauses])
    x = model.units.inputs.to_scaled(model.data.x)
    y = model.data.y

    def energy(position: Any) -> Any:
        weights = model.scales * position
        edge = (inputs + 1) * scene.model.hidden[0]
        first = xp.reshape(weights[:edge], (inputs + 1, -1))
        last = weights[edge:]

        def f(points: Any) -> Any:
            return xp.dot(xp.tanh(xp.dot(points, first[:-1]) + first[-1]), last[:-1]) + last[-1]

        slopes = slopes_of(f)(table[:, :inputs])
        along = xp.sum(slopes * table[:, inputs:-2], axis=1)
        cosine = along / xp.sqrt(xp.sum(slopes**2, axis=1) + scene.model.smoothing**2)
        errors = (
            table[:, -2] * xp.minimum(cosine, 0) ** 2 + table[:, -1] * (along if inputs == 1 else cosine) ** 2
        )
        found = xp.sum(position**2) / 2 + xp.sum(errors)
        if not with_data:
            return found
        if scene.classifies:
            return found + xp.sum(xp.logaddexp(0, (1 - 2 * y) * model.units.output.half_width[0] * f(x)))
        misfit = xp.sum((f(x) - model.units.output.to_scaled(y)) ** 2)
        return found + (USUAL.shape + len(y) / 2) * xp.log1p(misfit / (2 * USUAL.scale**2))

    return energy


def ours(model: Model, which: Any) -> tuple[Any, float]:
    """The finished draws, and the seconds of their sampling phase. As for NUTS, diagnostics do not count."""
    running = worker(model, which, "hmc")
    seconds = 0.0
    check = Sampler._check

    def untimed(*arguments: Any, **keywords: Any) -> Any:
        nonlocal seconds
        started = time.perf_counter()
        found = finished(check(*arguments, **keywords))
        seconds -= time.perf_counter() - started
        yield
        return found

    with patch.object(Sampler, "_check", untimed):
        while not (draws := running.draws()).done:
            started = time.perf_counter()
            running.advance()
            elapsed = time.perf_counter() - started
            seconds += elapsed * (draws.phase == "sampling")
    return draws, seconds


def nuts_rates(model: Model, with_data: bool) -> list[float]:
    """A chain on each core, at NumPyro's defaults."""
    energy = ordinary_energy(model, with_data, jnp, lambda f: jax.vmap(jax.grad(f)))
    target = model.target(beliefs=True, data=with_data)
    place = jnp.cos(jnp.arange(model.architecture.size)) / 3
    assert np.isclose(energy(place), -target.density(place, target.arguments, jnp.zeros(()))[0], rtol=1e-3)
    begin, step = hmc(energy, algo="NUTS")
    step = jax.jit(step)
    rates = []

    def chain(state: Any, count: int) -> tuple[Any, list[Floats]]:
        positions = [np.asarray((state := step(state)).z) for _ in range(count)]
        return state, positions

    for seed in SEEDS:
        keys = jax.random.split(jax.random.key(seed), CORES)
        states = [begin(jax.random.normal(key, place.shape), NUTS_WARM_UP, rng_key=key) for key in keys]
        with ThreadPoolExecutor(CORES) as pool:
            states = [state for state, _ in pool.map(chain, states, [NUTS_WARM_UP] * CORES)]
            started = time.perf_counter()
            chains = [np.array(found) for _, found in pool.map(chain, states, [NUTS_DRAWS] * CORES)]
        seconds = time.perf_counter() - started
        values = np.array([model.functions(each).values(model.probes) for each in chains])
        rates.append(diagnose(values, 1, 0).ess / seconds)
    return rates


def paper_rate(name: str, which: str, seed: int) -> float:
    """Autograd would take hours, so the chains run in JAX and are charged Autograd's time a gradient."""
    model = model_of(name, seed, recipe="paper", max_iterations=3_000)
    draws = ours(model, which)[0]
    place = np.ones(model.architecture.size) / 3
    gradient = autograd.grad(ordinary_energy(model, which == "posterior", anp, autograd.elementwise_grad))
    started = time.perf_counter()
    for _ in range(100):
        gradient(place)
    gradients = 10 * len(draws.history.values) * model.scene.inference.chains
    return float(draws.diagnostics.ess / (gradients * (time.perf_counter() - started) / 100 / CORES))


def rows() -> Iterator[Row]:
    for label, (name, which) in PROBLEMS.items():
        ours(model_of(name, 99), which)
        rates = np.array([d.diagnostics.ess / s for d, s in (ours(model_of(name, n), which) for n in SEEDS)])
        nuts = np.array(nuts_rates(model_of(name, 0), which == "posterior"))
        paper = np.array([paper_rate(name, which, seed) for seed in SEEDS])
        yield from [
            Row(f"{label}: ESS a second", rates, least=0),
            Row(f"{label}: NUTS", nuts, least=0),
            Row(f"{label}: times NUTS", [np.median(rates) / np.median(nuts)], least=10),
            Row(f"{label}: times the paper's recipe", [np.median(rates) / np.median(paper)]),
        ]


if __name__ == "__main__":
    sys.exit(not report(rows()))
