"""The files that the command line writes."""

from collections.abc import Mapping
from pathlib import Path

from priorpad.core.errors import InputError
from priorpad.core.scene import AnyScene, Scene


def check_writable(targets: Mapping[str, Path | None], source: str, scene: AnyScene) -> None:
    """Before the run, so that a slip costs neither the wait nor the scene or its data."""
    taken = {Path(source).resolve(): "the scene itself"}
    if isinstance(scene, Scene) and scene.data is not None and scene.data.file is not None:
        taken[Path(scene.data.file).resolve()] = "the scene's data"
    for flag, path in targets.items():
        if path is None:
            continue
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{flag}: {str(path)!r} is not a file in an existing folder.")
        if path.resolve() in taken:
            raise InputError(f"{flag}: {str(path)!r} is {taken[path.resolve()]}, which would be lost.")
        taken[path.resolve()] = f"also the file for {flag}"


def write(path: Path, content: str | bytes) -> None:
    try:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"cannot write {str(path)!r}: {error.strerror}.") from None
