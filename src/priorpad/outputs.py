"""Writing files: checked before a run, and replaced atomically after it."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from priorpad.core.errors import InputError
from priorpad.core.scene import AnyScene, Scene

_TERMINATING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def check_writable(targets: Mapping[str, Path | None], source: str, scene: AnyScene) -> None:
    """Raises InputError if a target cannot be written, or would overwrite an input or another target.

    It is called before the run, so that a slip costs neither the wait nor the scene or its data.

    Args:
        targets: The path, if any, that was given for each flag.
        source: Where `scene` was read from.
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
        with _signals_deferred():
            path.resolve().touch()
            path.resolve().unlink()


def write(path: Path, content: str | bytes) -> None:
    """Write atomically: the file is whole or as it was, also on a full disk. Raises InputError."""
    content = content.encode() if isinstance(content, str) else content
    try:
        target = path.resolve()
        # A device or a pipe cannot be replaced, and nor can a file in a folder that is locked.
        if path.exists() and not (path.is_file() and os.access(target.parent, os.W_OK)):
            path.write_bytes(content)
            return
        with (
            _signals_deferred(),
            tempfile.TemporaryDirectory(prefix=".priorpad-", dir=target.parent) as folder,
        ):
            draft = Path(folder) / "draft"
            draft.write_bytes(content)
            if target.exists():
                try_opening(target)
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {str(path)!r}: {error.strerror}.") from None


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Holds back terminating signals until the block ends, as they would skip its clean-up."""
    caught: list[int] = []
    try:
        with ExitStack() as handlers:
            for number in _TERMINATING if threading.current_thread() is threading.main_thread() else ():
                if (usual := signal.getsignal(number)) is not None:  # None was set from C
                    handlers.callback(signal.signal, number, usual)
                    signal.signal(number, lambda number, _: caught.append(number))
            yield
    finally:
        for each in caught:
            signal.raise_signal(each)
