"""What the command line has chosen for all visitors."""

import os
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from priorpad.core.resources import Resources

opening: Any = None  # a scene, a lesson or a figure
resources = Resources(keeps_seeds=True)
opens_browser = False
rooms = Path(os.environ.get("PRIORPAD_ROOMS") or user_data_path("priorpad") / "rooms.sqlite")
