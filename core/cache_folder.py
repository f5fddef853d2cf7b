"""Where compiled code and downloaded tables are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("PRIORPAD_CACHE_DIR") or user_cache_path("priorpad")) / name
