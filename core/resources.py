"""The cores, and where a simulator without gradients runs. None of it changes a result."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .errors import InputError


@cache
def cores() -> int:
    """Those that this process may use: a container's quota and a batch job's affinity count."""
    from loky import cpu_count  # slow to load

    return int(cpu_count())


@dataclass(frozen=True)
class Resources:
    executor: Executor | None = None
    workers: int | None = None
    checkpoint: Path | None = None  # a file for the solved seeds, in place of one in the cache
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
