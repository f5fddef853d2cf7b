"""Every file that can be taken away from a run, for the page and the command line."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from priorpad.core.export.arviz import ARVIZ_MISSING, can_write_arviz, draws_netcdf
from priorpad.core.export.code import prior_code
from priorpad.core.export.compact import compact_code, has_compact_form, stan_code
from priorpad.core.export.draws import draws_csv
from priorpad.core.export.templates import LIBRARIES
from priorpad.core.models.kind import model_kind
from priorpad.core.scene import AnyScene, Scene

from .record import record_html


class Format(NamedTuple):
    label: str
    file_name: str
    make: Callable[[Any], str | bytes]  # from a finished run


COMPACT = {
    "numpyro-compact": Format(
        "The prior as NumPyro code", "prior_numpyro.py", partial(compact_code, library="numpyro")
    ),
    "pymc-compact": Format("The prior as PyMC code", "prior_pymc.py", partial(compact_code, library="pymc")),
    "stan": Format("A compact prior for Stan", "prior.stan", stan_code),
}
FULL = {
    "numpyro-full": Format(
        "The full prior for NumPyro's MCMC", "full_numpyro.py", partial(prior_code, library="numpyro")
    ),
    "pymc-full": Format(
        "The full prior for PyMC's MCMC", "full_pymc.py", partial(prior_code, library="pymc")
    ),
}
FORMATS = {
    **COMPACT,
    **FULL,
    "csv": Format("Draws as CSV", "draws.csv", draws_csv),
    "arviz": Format("Draws for ArviZ", "draws.nc", draws_netcdf),
    "record": Format("A record of the elicitation", "record.html", record_html),
}


def form_of(to: str, scene: AnyScene, *, compact: bool | None = None) -> str:
    """A library's name stands for the form that can be sampled forwards, wherever there is one."""
    if to not in LIBRARIES:
        return to
    return f"{to}-compact" if (has_compact_form(scene) if compact is None else compact) else f"{to}-full"


def lacking(name: str, scene: AnyScene) -> str | None:
    """What the format needs that the scene is not, if anything."""
    if name == "record" and not (
        isinstance(scene, Scene) and scene.numeric_names and scene.evaluation is None
    ):
        return "a network scene with a numeric input and no evaluation"
    if name in COMPACT | FULL and not isinstance(scene, Scene):
        return "a network scene"
    if name in COMPACT | FULL and isinstance(scene, Scene) and (lack := model_kind(scene).export_lacks):
        return lack
    if name in COMPACT and not has_compact_form(scene):
        return "a formula, or one or two numeric inputs"
    return None


def suits(name: str, scene: AnyScene) -> bool:
    return lacking(name, scene) is None


def missing(name: str) -> str | None:
    """What has to be installed first, if anything."""
    return ARVIZ_MISSING if name == "arviz" and not can_write_arviz() else None
