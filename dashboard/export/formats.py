"""Every file that can be taken away from a run, for the page and the command line."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from priorpad.core.export.code import prior_code
from priorpad.core.export.draws import ARVIZ_MISSING, can_write_arviz, draws_csv, draws_netcdf
from priorpad.core.scene import AnyScene, Scene

from .record import record_html


class Format(NamedTuple):
    label: str
    file_name: str
    make: Callable[[Any], str | bytes]  # from a finished run


CODE = ("numpyro", "pymc")
FORMATS = {
    "numpyro": Format(
        "The prior as NumPyro code", "prior_numpyro.py", partial(prior_code, library="numpyro")
    ),
    "pymc": Format("The prior as PyMC code", "prior_pymc.py", partial(prior_code, library="pymc")),
    "csv": Format("Draws as CSV", "draws.csv", draws_csv),
    "arviz": Format("Draws for ArviZ", "draws.nc", draws_netcdf),
    "record": Format("A record of the elicitation", "record.html", record_html),
}


def suits(name: str, scene: AnyScene) -> bool:
    if name == "record":
        return isinstance(scene, Scene) and scene.sketchable and not scene.tabular
    return isinstance(scene, Scene) or name not in CODE


def missing(name: str) -> str | None:
    """What has to be installed first, if anything."""
    return ARVIZ_MISSING if name == "arviz" and not can_write_arviz() else None
