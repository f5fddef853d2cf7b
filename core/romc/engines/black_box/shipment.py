"""A run's code on its way to the workers. It is pickled once, and a worker is sent it only when it asks."""

import os
import sys
import threading
import uuid
from dataclasses import dataclass, replace
from importlib import invalidate_caches
from pathlib import Path
from typing import Any, NamedTuple, cast

from ....errors import users_code
from . import own_modules
from .tasks import Work

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_INTERPRETER = uuid.uuid4()
# Only the last: cloudpickle keeps one copy of a class, whose methods see the globals that came last.
_unpacked: dict[uuid.UUID, Work] = {}
_lock = threading.Lock()


class Surroundings(NamedTuple):
    """What a process inherits when it starts. Local workers outlast a run, so they are told again."""

    folder: Path
    path: list[str]
    environment: dict[str, str]

    @classmethod
    def here(cls) -> "Surroundings":
        return cls(Path.cwd(), list(sys.path), os.environ | ONE_THREAD)

    def adopt(self) -> None:
        os.chdir(self.folder)
        sys.path[:] = self.path
        for name in os.environ.keys() - self.environment.keys():
            del os.environ[name]
        os.environ.update(self.environment)


@dataclass(frozen=True)
class Shipment:
    key: uuid.UUID
    sender: tuple[uuid.UUID, int]
    work: Work | None  # for the sender's own threads
    content: bytes | None
    surroundings: Surroundings | None = None

    @classmethod
    def of(cls, work: Work) -> "Shipment":
        with users_code("the simulator cannot be sent to a worker: pickling it"):
            return cls(uuid.uuid4(), _this_process(), work, own_modules.dumps(work))

    @property
    def label(self) -> "Shipment":
        """Enough for a worker that has had the whole."""
        return replace(self, content=None, surroundings=None)

    def opened(self) -> Work | None:
        """In a worker. None if it needs the whole."""
        if self.work is not None:
            return self.work
        with _lock:
            if self.key not in _unpacked and self.content is not None:
                _unpacked.clear()
                _unpacked[self.key] = self._unpack(self.content)
            return _unpacked.get(self.key)

    def _unpack(self, content: bytes) -> Work:
        elsewhere = self.sender != _this_process()
        if self.surroundings is not None:
            self.surroundings.adopt()
        if elsewhere:
            for name in own_modules.own_modules():  # those of earlier runs
                del sys.modules[name]
            invalidate_caches()
        with users_code("the simulator cannot be sent to a worker: unpickling it"):
            work, modules = own_modules.loads(content)
        if elsewhere:
            sys.modules.update(modules)
        return cast(Work, work)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipment, (self.key, self.sender, None, self.content, self.surroundings)


def _this_process() -> tuple[uuid.UUID, int]:
    return _INTERPRETER, os.getpid()
