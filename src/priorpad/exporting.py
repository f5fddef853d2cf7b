"""`priorpad.export`: what `priorpad export` writes, from a result at hand."""

from priorpad.core.errors import InputError, quote, suggest
from priorpad.core.fitting.result import Result
from priorpad.core.romc.result import SimulatorResult
from priorpad.dashboard.export.formats import FORMATS, lacking


def export(result: Result | SimulatorResult, to: str) -> str | bytes:
    """The content of a file. Only that of "arviz" is bytes.

    Args:
        to: "numpyro", "pymc", "numpyro-compact", "pymc-compact", "stan", "csv", "arviz" or "record".

    Raises:
        InputError: There is no such format, or it does not suit the scene.
    """
    if to not in FORMATS:
        raise InputError(f"to: {quote(to)} is not available. {suggest(to, FORMATS)}")
    if (needed := lacking(to, result.scene)) is not None:
        raise InputError(f"to: {quote(to)} needs {needed}.")
    return FORMATS[to].make(result)
