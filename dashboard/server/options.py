"""What the command line has chosen for all visitors."""

from typing import Any

from priorpad.core.resources import Resources

opening: Any = None  # a scene, a lesson or a figure
resources = Resources(keeps_seeds=True)
opens_browser = False
