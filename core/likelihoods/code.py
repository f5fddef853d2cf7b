"""What exported likelihoods are made of."""

from collections.abc import Sequence
from typing import NamedTuple

STAN_VALUES = ("vector[observed * N] y;",)
STAN_COUNTS = ("array[observed * N] int<lower=0> y;",)


class StanCode(NamedTuple):
    """Lines for the blocks of a program that has `f`, the inputs `scaled` to [−1, 1], and `own`."""

    data: Sequence[str]
    statements: Sequence[str]
    parameters: Sequence[str] = ()  # beside `own`
    prepared: Sequence[str] = ()  # in transformed data


def standard_normal(library: str, name: str, count: int | None = None) -> str:
    """An expression that samples one, or a vector of `count`."""
    if library == "pymc":
        return f'pm.Normal("{name}", shape={count})' if count else f'pm.Normal("{name}")'
    shape = f".expand([{count}]).to_event(1)" if count else ""
    return f'numpyro.sample("{name}", dist.Normal(){shape})'


def observed(library: str, *, numpyro: str, pymc: str) -> str:
    """The statement that observes `y`, from each library's distribution, such as "Poisson(f)"."""
    if library == "numpyro":
        return f'numpyro.sample("y", dist.{numpyro}, obs=y)'
    family, arguments = pymc.removesuffix(")").split("(", 1)
    return f'pm.{family}("y", {arguments}, observed=y)'
