"""A network run's findings in words, for the page, the terminal and the record."""

from collections.abc import Iterator, Mapping
from typing import Any

from .draws import Draws

_APPROXIMATE = {"map": "MAP: one best fit", "vi": "VI: a rough approximation"}


def answer_lines(question: str, answers: Mapping[str, Any]) -> Iterator[str]:
    for name in [name for name in ("prior", "posterior") if name in answers]:
        if (levels := answers[name].get("quantiles")) is None:
            yield f"{question}: {answers[name]['probability']:.0%} in the {name}"
        else:
            low, lower, median, upper, high = (f"{level:.3g}" for level in levels.values())
            yield f"{question}: {name} median {median}, half in {lower} to {upper}, 90% in {low} to {high}"


def influence_text(influence: Mapping[str, Any]) -> str:
    text = f"moves the posterior by {influence['shift']:.2g} (at most {influence['largest_shift']:.2g})"
    ratio = influence["width_ratio"]
    band = "" if ratio is None else f", and makes its band {ratio:.0%} as wide"
    return ("the data contradict it; it " if influence["contradicted"] else "") + text + band


def figures(draws: Draws) -> list[str]:
    inference, found = draws.model.scene.inference, draws.diagnostics
    if draws.method in _APPROXIMATE:
        steps = draws.approximation.steps if draws.approximation else 0
        return [_APPROXIMATE[draws.method], f"{steps:,} steps"]
    if draws.history is None:
        return [f"{inference.draws:,} exact draws"]
    chains = f"{inference.chains} chains"
    if found is None:
        return [chains, "sampling" if draws.phase == "sampling" else "warming up"]
    return [
        chains,
        f"R-hat {found.rhat:.2f}",
        f"{found.ess:,.0f} effective draws",
        f"{len(draws.history.values):,} iterations",
        f"{draws.leapfrog_steps} leapfrog steps of {draws.step_size:.2g}",
        f"acceptance {found.acceptance:.2f}",
        f"{found.divergent:.1%} divergent",
    ]
