"""The machine's resources: its cores, its cache folder, and where simulators run. None changes a result."""

import os
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from .errors import InputError


def cache_folder(name: str) -> Path:
    """The folder for one kind of kept file, such as compiled code or downloaded tables. It may not exist."""
    return Path(os.environ.get("PRIORPAD_CACHE_DIR") or user_cache_path("priorpad")) / name


@cache
def cores() -> int:
    """The number of cores that this process may use, given a container's quota and a batch job's affinity."""
    from loky import cpu_count  # slow to load

    return int(cpu_count())


@dataclass(frozen=True)
class Resources:
    """Where a simulator without gradients runs. By default that is in local worker processes."""

    executor: Executor | None = None
    workers: int | None = None
    checkpoint: Path | None = None  # a file for the simulations, in place of one in the cache
    keeps_seeds: bool = False  # also after the run, for the edits of a page

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers not in range(1, 513):
            raise InputError(f"workers: {self.workers!r} is not between 1 and 512.")


def resources_of(
    workers: int | None,
    scheduler: str | None,
    checkpoint: str | Path | None,
    executor: Executor | None = None,
) -> Resources:
    """Checks the user's choice of where to run. At most one of the three places may be given.

    Args:
        workers: A number of local processes.
        scheduler: A Dask scheduler's address, which is connected to here.
        checkpoint: A file for the simulations.
        executor: Any `concurrent.futures` executor.
    """
    if sum(each is not None for each in (workers, scheduler, executor)) > 1:
        raise InputError("choose one place to run: a number of workers, a scheduler or an executor.")
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError("executor: give a concurrent.futures executor. Dask's is client.get_executor().")
    executor = executor if scheduler is None else _dask_executor(scheduler)
    return Resources(executor, workers, None if checkpoint is None else Path(checkpoint))


def _dask_executor(address: str) -> Executor:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask. In a clone of priorpad: pip install '.[dask]'") from None
    try:
        executor: Executor = Client(address, timeout=10, set_as_default=False).get_executor(pure=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None
    return executor
