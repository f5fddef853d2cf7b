"""The files that the command line writes."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from priorpad.core.errors import InputError
from priorpad.core.scene import AnyScene, Scene


def check_writable(targets: Mapping[str, Path | None], source: str, scene: AnyScene) -> None:
    """Before the run, so that a slip costs neither the wait nor the scene or its data.

    `targets` has the path given for each flag, and `source` is where `scene` was read from.
    """
    taken = {Path(source).resolve(): "the scene itself"}
    if isinstance(scene, Scene) and scene.data is not None and scene.data.file is not None:
        taken[Path(scene.data.file).resolve()] = "the scene's data"
    for flag, path in targets.items():
        if path is None:
            continue
        try:
            if path.is_dir() or not path.parent.is_dir():
                raise InputError(f"{flag}: {str(path)!r} is not a file in an existing folder.")
            if path.resolve() in taken:
                raise InputError(f"{flag}: {str(path)!r} is {taken[path.resolve()]}, which would be lost.")
            try_opening(path)
        except OSError as error:
            raise InputError(f"{flag}: cannot write {str(path)!r}: {error.strerror}.") from None
        taken[path.resolve()] = f"also the file for {flag}"


def try_opening(path: Path) -> None:
    """Raises OSError where it could not be written, and changes nothing."""
    if path.is_file():
        path.open("ab").close()
    elif not path.exists():
        path.resolve().touch()
        path.resolve().unlink()


def write(path: Path, content: str | bytes) -> None:
    """The file is whole or as it was, also on a full disk."""
    content = content.encode() if isinstance(content, str) else content
    try:
        target = path.resolve()
        # A device or a pipe cannot be replaced, and nor can a file in a folder that is locked.
        if path.exists() and not (path.is_file() and os.access(target.parent, os.W_OK)):
            path.write_bytes(content)
            return
        with tempfile.TemporaryDirectory(prefix=".priorpad-", dir=target.parent) as folder:
            draft = Path(folder) / "draft"
            draft.write_bytes(content)
            if target.exists():
                try_opening(target)
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {str(path)!r}: {error.strerror}.") from None
