"""How many questions each way of choosing them needs: `python -m benchmarks.next_question`.

A simulated expert knows a distribution of curves, and answers with its middle 90%. After each answer the
prior is fitted anew. Its error is the root mean square gap between its 5%, 50% and 95% curves and the
expert's, as a share of the output's range.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import priorpad
from priorpad.core.arrays import Floats

EXPERTS = 8
QUESTIONS = 6
GRID = np.linspace(0, 400, 81)
LEVELS = [0.05, 0.5, 0.95]
AXES = {"inputs": [{"name": "dose", "range": [0, 400]}], "output": {"name": "response", "range": [0, 100]}}
RANGES = {"base": [0, 30], "top": [0, 120], "half": [1, 400], "hill": [0.5, 5]}
MODELS: dict[str, dict[str, Any]] = {
    "Hill formula": {
        "model": {
            "formula": "base + top * dose^hill / (half^hill + dose^hill)",
            "parameters": [{"name": name, "range": span} for name, span in RANGES.items()],
        },
        "beliefs": [],
    },
    "Network that rises": {"beliefs": [{"type": "monotone", "guide": "dose"}]},
}

Expert = Callable[[Floats], Floats]  # doses -> (levels, doses)


def expert(seed: int) -> Expert:
    """Hill curves whose parameters are independent log-normals, around medians of this expert's own."""
    rng = np.random.default_rng(seed)
    medians = [rng.uniform(5, 20), rng.uniform(40, 70), 20 * 10 ** rng.random(), rng.uniform(1, 3)]
    base, top, half, hill = (medians * np.exp([0.15, 0.06, 0.12, 0.1] * rng.normal(size=(4_000, 4)))).T[
        ..., None
    ]
    return lambda dose: np.quantile(base + top * dose**hill / (half**hill + dose**hill), LEVELS, axis=0)


def fitted(model: dict[str, Any], knows: Expert, doses: list[float]) -> Any:
    low, _, high = knows(np.array(doses))
    answers = [
        {"type": "interval", "at": {"dose": dose}, "low": a, "high": b, "probability": 0.9}
        for dose, a, b in zip(doses, low, high, strict=True)
    ]
    return priorpad.run(AXES | model | {"beliefs": [*model["beliefs"], *answers]})


def runs(way: str, model: dict[str, Any], knows: Expert, seed: int) -> Iterator[Any]:
    """After 1, 2, … answers. Even questions are spread anew for each number, ends included."""
    doses: list[float] = []
    result = fitted(model, knows, doses)
    rng = np.random.default_rng([seed, 1])
    for count in range(1, QUESTIONS + 1):
        if way == "even":
            doses = np.linspace(0, 400, count).tolist() if count > 1 else [200.0]
        else:
            doses.append(result.ask_next.at["dose"] if way == "ask next" else round(rng.uniform(0, 400)))
        result = fitted(model, knows, doses)
        yield result


def error(result: Any, knows: Expert) -> float:
    gaps = np.quantile(result.prior.predict(GRID), LEVELS, axis=0) - knows(GRID)
    return float(np.sqrt(np.mean(gaps**2)))


def main() -> None:
    print(f"| Model | Questions | {' | '.join(map(str, range(1, QUESTIONS + 1)))} | Not settled |")
    print("|---" * (QUESTIONS + 3) + "|")
    for name, model in MODELS.items():
        for way in ("ask next", "even", "random"):
            found = [
                [(error(run, expert(seed)), run.converged) for run in runs(way, model, expert(seed), seed)]
                for seed in range(EXPERTS)
            ]
            errors, settled = np.moveaxis(found, 2, 0)
            cells = " | ".join(f"{mean:.1f}%" for mean in errors.mean(axis=0))
            print(f"| {name} | {way} | {cells} | {int(np.sum(settled == 0))} of {settled.size} |", flush=True)


if __name__ == "__main__":
    main()
