"""Background runs. A visitor has at most one, and a newer scene retires the older run."""

import logging
import threading

from priorpad.core.bnn.draws import Draws
from priorpad.core.bnn.fit import Focus
from priorpad.core.bnn.model import Model
from priorpad.core.bnn.result import Result
from priorpad.core.run import stream

_LOG = logging.getLogger(__name__)


class Job:
    """One scene's run on a thread of its own. It stops or pauses between iterations."""

    def __init__(self, model: Model, focus: Focus, after: "Job | None" = None) -> None:
        self.model = model
        self.latest: Result | None = None
        self.failed = False
        self.retired = False
        self._may_run = threading.Event()
        self._may_run.set()
        self._thread = threading.Thread(target=self._work, args=(focus,), name="priorpad-run", daemon=True)
        self._after = after
        self._thread.start()

    @property
    def paused(self) -> bool:
        return self.alive and not self._may_run.is_set()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def running(self) -> bool:
        return self.alive and not self.paused

    def toggle_pause(self) -> None:
        if self._may_run.is_set():
            self._may_run.clear()
        else:
            self._may_run.set()

    def retire(self) -> None:
        self.retired = True
        self._may_run.set()

    def wait(self, timeout: float | None = None) -> None:
        self._thread.join(timeout)

    def _work(self, focus: Focus) -> None:
        if self._after is not None:
            self._after.wait()
            self._after = None
        try:
            for self.latest in () if self.retired else stream(self.model, focus):
                self._may_run.wait()
                if self.retired:
                    return
        except Exception:
            if not self.retired:
                self.failed = True
                _LOG.exception("A run failed")


class Runner:
    """Keeps a job running on the newest scene, and the last draws to show until the new ones come."""

    def __init__(self) -> None:
        self._job: Job | None = None
        self._retired: Job | None = None
        self._draws: dict[str, Draws] = {}

    def follow(self, model: Model, focus: Focus) -> Job:
        job = self._job
        if job is not None and job.model is model and not job.retired:
            return job
        self.stop()
        # The last run may still be in a long iteration or a compilation. The new one starts beside it
        # but waits for the one before, so that quick edits cannot pile up threads.
        self._job, self._retired = Job(model, focus, after=self._retired), job
        if job is not None and (job.model.scene.inputs, job.model.scene.output.type) != (
            model.scene.inputs,
            model.scene.output.type,
        ):
            self._draws = {}
        return self._job

    def draws(self) -> dict[str, Draws]:
        """The newest draws of the prior and the posterior. They may belong to an earlier scene."""
        if self._job is not None and (result := self._job.latest) is not None:
            self._draws |= {name: draws for name, draws in result.distributions.items() if draws.iterations}
        return self._draws

    def stop(self) -> None:
        if self._job is not None:
            self._job.retire()
