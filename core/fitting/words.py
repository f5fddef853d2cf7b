"""A network run's findings in words, for the page, the terminal and the record."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..wording import rounded
from .draws import Draws
from .pooled_draws import PooledDraws

_APPROXIMATE = {"map": "MAP: one best fit", "vi": "VI: a rough approximation"}


def answer_lines(question: str, answers: Mapping[str, Any]) -> Iterator[str]:
    """A line for each distribution's answer to a question, and one for any note."""
    for name in [name for name in ("prior", "posterior") if name in answers]:
        found = answers[name]
        if "probability" in found:
            text = f"{found['probability']:.0%} in the {name}"
        elif (levels := found["quantiles"]) is None:
            text = f"no draw of the {name} has one"
        else:
            spread = levels["95%"] - levels["5%"]
            low, lower, median, upper, high = (rounded(level, spread=spread) for level in levels.values())
            text = f"{name} median {median}, half in {lower} to {upper}, 90% in {low} to {high}"
        for key, words in (
            ("never", "never cross it within the range"),
            ("undefined", "are undefined there"),
        ):
            if found.get(key):
                text += f"; {max(found[key], 0.01):.0%} of the draws {words}"
        if held := found.get("held"):
            text += f", with {_held_in_words(held)}"
        yield f"{question}: {text}"
    notes = [answers[name].get("note") for name in ("prior", "posterior") if name in answers]
    yield from (f"{question}: {note}" for note in dict.fromkeys(notes) if note)


def _held_in_words(held: Mapping[str, Any]) -> str:
    parts = [
        f"{name} held at {rounded(value, 6) if isinstance(value, float) else value}"
        for name, value in held.items()
    ]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def weight_lines(experts: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """From the summary's `experts`."""
    for expert in experts:
        updated = expert["posterior_weight"]
        given = "" if updated is None else f", and {updated:.0%} given the data"
        yield f"{expert['name']}: weight {expert['weight']:.0%} as stated{given}"


def influence_text(influence: Mapping[str, Any]) -> str:
    """From a belief's `influence` in the summary."""
    typical, most = (rounded(influence[key], 2) for key in ("shift", "largest_shift"))
    text = f"moves the posterior by {typical} (at most {most})"
    ratio = influence["width_ratio"]
    band = "" if ratio is None else f", and makes its band {ratio:.0%} as wide"
    return ("the data contradict it; it " if influence["contradicted"] else "") + text + band


def fit_lines(fit: Mapping[str, Any]) -> Iterator[str]:
    """From the summary's `fit`."""
    yield (
        f"Each row left out in turn: {fit['coverage_90']:.0%} lie in their 90% band, and the log score "
        f"(PSIS-LOO) is {fit['elpd_loo']:,.1f} ± {fit['elpd_se']:,.1f}."
    )
    if fit["doubtful_rows"]:
        yield (
            f"{fit['doubtful_rows']:,} row(s) have too much say in the fit to be left out by reweighting "
            f"(Pareto k up to {fit['largest_pareto_k']:.2f}), so both figures may be too good."
        )


def figures(draws: Draws) -> list[str]:
    """The method's settings and diagnostics, as short phrases."""
    inference = draws.model.scene.inference
    found = draws.diagnostics
    if isinstance(draws, PooledDraws):
        found = draws.mixed or found
    if draws.method in _APPROXIMATE:
        steps = draws.approximation.steps if draws.approximation else 0
        why = [draws.model.method_reason] if inference.method == "auto" else []
        return [", ".join([_APPROXIMATE[draws.method], *why]), f"{steps:,} steps"]
    if draws.history is None:
        return [f"{inference.draws:,} exact draws"]
    chains = f"{inference.chains} chains"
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
