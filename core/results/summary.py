"""Parts of a result's summary, and the same in words for the page, the terminal and the record."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..fitting.draws import Draws
from ..fitting.methods import NAMES
from ..fitting.pooled_draws import PooledDraws
from ..questions.answers import as_stated
from ..wording import counted, rounded

_APPROXIMATE = {"map": "MAP: one best fit", "vi": "VI: a rough approximation"}


class Influence(NamedTuple):
    """What a belief does to the posterior over the probes, in the output's units or as a chance."""

    shift: float  # the root mean square move of the posterior's median
    largest_shift: float
    width_ratio: float | None  # of the 90% band with the belief to that without; None for MAP
    contradicted: bool

    @classmethod
    def of(cls, posterior: Draws, without: Draws, *, contradicted: bool) -> "Influence":
        """By comparison with the fit `without` the belief."""
        (low, median, high), (free_low, free_median, free_high) = (
            np.percentile(as_stated(draws, posterior.model.probes, 1_000), [5, 50, 95], axis=0)
            for draws in (posterior, without)
        )
        moves = np.abs(median - free_median)
        free_width = float(np.mean(free_high - free_low))
        ratio = float(np.mean(high - low)) / free_width if free_width else None
        return cls(float(np.sqrt(np.mean(moves**2))), float(moves.max()), ratio, contradicted)


def sampler_summary(draws: Draws | None) -> dict[str, Any] | None:
    """The summary's `prior` or `posterior`."""
    if draws is None:
        return None
    summary = {"method": draws.method, "converged": draws.converged, "draws": len(draws.functions)}
    found = draws.diagnostics
    if isinstance(draws, PooledDraws):
        summary["pooled"] = True
        found = draws.mixed if draws.done else None
    elif found is not None and draws.history is not None:
        summary |= {
            "acceptance": found.acceptance,
            "divergent": found.divergent,
            "iterations": len(draws.history.values),
            "step_size": draws.step_size,
            "leapfrog_steps": draws.leapfrog_steps,
        }
    if (fitted := draws.approximation) is not None and not draws.pooled:
        summary |= {"steps": fitted.steps, "objective": fitted.objective[-1] if fitted.objective else None}
    return summary | ({"rhat": found.rhat, "ess": found.ess, "tail_ess": found.tail_ess} if found else {})


def weight_lines(experts: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """A line for each of the summary's `experts`, with their weights."""
    for expert in experts:
        updated = expert["posterior_weight"]
        given = "" if updated is None else f", and {updated:.0%} given the data"
        yield f"{expert['name']}: weight {expert['weight']:.0%} as stated{given}"


def influence_text(influence: Mapping[str, Any], unit: str | None = None) -> str:
    """A belief's `influence` in the summary, in words."""
    text = f"shifts the fit by up to {rounded(influence['largest_shift'], 2)} {unit or ''}".rstrip()
    if (ratio := influence["width_ratio"]) is None or round(ratio, 2) == 1:
        return text
    return f"{text}, and {'narrows' if ratio < 1 else 'widens'} its band by {abs(ratio - 1):.0%}"


def fit_lines(fit: Mapping[str, Any]) -> Iterator[str]:
    """The summary's `fit`, in sentences."""
    unit = "subject" if "subjects" in fit else "row"
    share = f"{fit['coverage_90']:.0%}" + " of the rows" * ("subjects" in fit)
    yield (
        f"Each {unit} left out in turn: {share} lie in their 90% band, and the log score "
        f"(PSIS-LOO) is {fit['elpd_loo']:,.1f} ± {fit['elpd_se']:,.1f}."
    )
    if fit["doubtful_rows"]:
        yield (
            "Both figures may be too good, as the fit leans heavily on "
            f"{counted(fit[f'doubtful_{unit}s'], unit)}."
        )


def figures(draws: Draws) -> list[str]:
    """The method's settings and diagnostics, as short phrases."""
    inference = draws.model.scene.inference
    found = draws.diagnostics
    if isinstance(draws, PooledDraws):
        found = draws.mixed or found
    if draws.method in _APPROXIMATE:
        steps = f"{draws.approximation.steps if draws.approximation else 0:,} steps"
        return [
            "finding the best fit" if draws.model.method == "laplace" else _APPROXIMATE[draws.method],
            steps,
        ]
    by_laplace = draws.method == "laplace"
    if draws.history is None:
        count = f"{inference.draws:,}"
        return [
            f"{count} draws by {NAMES[draws.method]}" if draws.method in NAMES else f"{count} exact draws"
        ]
    chains = f"{inference.chains} chains" + f" on {NAMES['laplace']}" * by_laplace
    if found is None:
        return [chains, "sampling" if draws.phase == "sampling" else "warming up"]
    return [
        chains,
        f"R-hat {found.rhat:.3f}",
        f"{found.ess:,.0f} effective draws",
        f"{found.tail_ess:,.0f} in the tails",
        f"{len(draws.history.values):,} iterations",
        f"{draws.leapfrog_steps} leapfrog steps of {rounded(draws.step_size or 0, 2)}",
        f"acceptance {found.acceptance:.2f}",
        f"{rounded(100 * found.divergent, 2)}% divergent",
    ]
