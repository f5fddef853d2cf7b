"""What the command line has chosen for all visitors."""

from typing import TYPE_CHECKING

from priorpad.core.resources import Resources

if TYPE_CHECKING:
    from .visit import Opened

opening: "Opened | None" = None
resources = Resources(keeps_seeds=True)
opens_browser = False
