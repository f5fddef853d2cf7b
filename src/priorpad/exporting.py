"""`priorpad.export`: what `priorpad export` writes, from a result at hand."""

import warnings

from priorpad.core.errors import InputError, quote, suggest
from priorpad.core.export.compact import shortfalls
from priorpad.core.export.templates import LIBRARIES
from priorpad.core.results.result import Result
from priorpad.core.romc.result import SimulatorResult
from priorpad.dashboard.export.formats import COMPACT, FORMATS, form_of, lacking


def export(result: Result | SimulatorResult, to: str) -> str | bytes:
    """The content of a file. Only that of "arviz" is bytes.

    Args:
        to: "numpyro", "pymc", "stan", "csv", "arviz" or "record". The first two give the compact prior, which
            can be sampled forwards, wherever there is one. With "-compact" or "-full" they give that form.

    Raises:
        InputError: There is no such format, or it does not suit the scene.
    """
    name = form_of(to, result.scene)
    if name not in FORMATS:
        raise InputError(f"to: {quote(to)} is not available. {suggest(to, [*LIBRARIES, *FORMATS])}")
    if (needed := lacking(name, result.scene)) is not None:
        raise InputError(f"to: {quote(to)} needs {needed}.")
    if name in COMPACT and isinstance(result, Result):
        for finding in shortfalls(result):
            warnings.warn(finding.text, stacklevel=2)
    return FORMATS[name].make(result)
