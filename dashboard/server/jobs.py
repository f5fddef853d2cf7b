"""One visitor's handles on the shared runs that are on their screen. A newer scene releases the older run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar, cast

from priorpad.core.errors import InputError
from priorpad.core.findings import Finding
from priorpad.core.fitting.model import Model
from priorpad.core.results.result import Result
from priorpad.core.results.stream import Focus
from priorpad.core.run import stream
from priorpad.core.scene.plan import Plan

from .runs import Run, Runs, Start

Snapshot = TypeVar("Snapshot")

_SERVER = Runs()
DOWNLOAD_SECONDS = 180  # after which Streamlit's page gives a download up


class ReportOn(NamedTuple):
    """The subject of the run that scores and sweeps a model's fit, once the model's own has ended."""

    model: Model


class VariantsOf(NamedTuple):
    """Likewise, that of the run that fits a model's variants: `everything`, or only wider ranges."""

    model: Model
    everything: bool


class PlanOf(NamedTuple):
    """Likewise, that of the run that simulates a planned study."""

    model: Model
    plan: str  # as JSON


Sequel: TypeAlias = ReportOn | VariantsOf | PlanOf


class Job(Generic[Snapshot]):
    """A visitor's handle on a shared run. Paused or retired, it keeps its snapshot as the run goes on."""

    def __init__(
        self,
        subject: object,
        start: Start,
        on_change: Callable[[], None],
        runs: Runs | None = None,
        after: "Job[Any] | None" = None,
    ) -> None:
        self.subject = subject
        self.on_change = on_change
        self.after = after  # the job whose result this one starts from
        self.focus: Focus = lambda: "posterior"
        self.retired = False
        self._held: tuple[Snapshot | None] | None = None  # boxed, as a held snapshot can itself be None
        self._runs = runs or _SERVER
        self._asked: tuple[Any, Any] = None, None  # the run's last snapshot, and the same with our questions
        self._run = self._runs.watch(self, _unasked(subject), start)

    @property
    def latest(self) -> Snapshot | None:
        shared = self._held[0] if self._held else self._run.latest
        model = self.subject.model if isinstance(self.subject, Sequel) else self.subject
        if not isinstance(model, Model) or model is model.unasked or not isinstance(shared, Result):
            return shared
        if (asked := self._asked)[0] is not shared:
            asked = self._asked = shared, replace(shared, asked=model.scene)
        return cast(Snapshot, asked[1])

    @property
    def finished(self) -> bool:
        return self.retired or (self._held is None and self._run.ended.is_set())

    @property
    def failed(self) -> bool:
        return self._run.failed

    @property
    def succeeded(self) -> bool:
        """Whether `latest` is the run's result."""
        return self.finished and not self.retired and not self.failed

    @property
    def cause(self) -> str | None:
        """The message of a failure that lies in the user's input."""
        return self._run.cause

    @property
    def paused(self) -> bool:
        return self._held is not None and not self.retired

    @property
    def blocked(self) -> bool:
        return self.after is not None and not self.after.succeeded

    @property
    def basis(self) -> Any:
        return self.after and self.after._run.latest

    @property
    def viewing(self) -> bool:
        return self.on_change is not _unseen and not self.paused

    @property
    def queued(self) -> bool:
        """Whether it has been waiting for other runs."""
        return self._run.queued and self._held is None

    def toggle_pause(self) -> None:
        if not self.finished:
            self._held = None if self._held else (self._run.latest,)
            self._run.watchers_changed.set()

    def resume(self) -> None:
        if self.paused:
            self.toggle_pause()

    def retire(self, *, keeping: bool = True) -> None:
        """Let go of the run, `keeping` its last snapshot. It stops unless somebody else watches it."""
        if not self.finished:
            self.retired = True
            self._held = (self.latest if keeping else None,)
        self._runs.leave(self, self._run)

    def wait(self, timeout: float | None = None) -> None:
        self._run.ended.wait(timeout)


class Runner:
    """Keeps jobs going on the models that it was last given, and on no others."""

    def __init__(self) -> None:
        self._jobs: dict[object, Job[Any]] = {}
        # The last of each kind, so that coming back to a page computes nothing again, however large.
        self._finished: dict[type, tuple[object, Job[Any]]] = {}

    def follow(self, models: Sequence[Any], on_change: Callable[[], None]) -> list[Job[Any]]:
        """A job for each model, in order.

        Args:
            models: What `core.run.stream` takes, or a `Sequel` of a model that stands before it.
            on_change: Called from a run's thread when it has news.
        """
        for model, job in self._jobs.items():
            if job.finished and not job.retired:
                self._finished[type(model)] = model, job
        before = dict(self._finished.values()) | {m: job for m, job in self._jobs.items() if not job.retired}
        now: dict[object, Job[Any]] = {}
        for model in dict.fromkeys(models):
            after = now[model.model] if isinstance(model, Sequel) else None
            now[model] = before.get(model) or Job(model, _start, on_change, after=after)
        for model in self._jobs.keys() - now.keys():
            self._jobs[model].retire()
        self._jobs = now
        return [now[model] for model in models]

    def findings(self, model: Any) -> list[Finding]:
        """The findings in the latest snapshots of this model's run and of its report."""
        jobs = [self._jobs.get(subject) for subject in (model, ReportOn(model))]
        return [finding for job in jobs if job and job.latest for finding in job.latest.findings]

    def stop(self) -> None:
        """Release all runs now, as Streamlit keeps a closed tab's state for minutes."""
        for job in self._jobs.values():
            if not job.retired:
                job.retire(keeping=False)
        self.follow([], lambda: None)


def is_idle() -> bool:
    """Whether no visitor has a run under way."""
    return _SERVER.idle


def final_result(job: Job[Any]) -> Any:
    """The last snapshot of the job's model, also if the job is paused or retired. It may wait for minutes.

    Raises InputError if the run fails or takes too long.
    """
    if job.succeeded:
        return job.latest
    return _run_to_end(job.subject)


def _run_to_end(model: Any) -> Any:
    job: Job[Any] = Job(model, _start, _unseen)
    job.wait(DOWNLOAD_SECONDS)
    job.retire()
    if job.retired:
        raise InputError("the run has not ended yet.")
    if job.failed:
        raise InputError(job.cause or "the run failed, and the server's log says why.")
    return job.latest


def _unasked(subject: object) -> object:
    """Scenes that differ only in their questions share a run."""
    if isinstance(subject, Sequel) and isinstance(subject.model, Model):
        return subject._replace(model=subject.model.unasked)
    return subject.unasked if isinstance(subject, Model) else subject


def _unseen() -> None:
    """A download has no screen to refresh."""


def _start(run: Run) -> Any:
    def focus() -> Any:
        return next((watcher.focus() for watcher in list(run.watchers)), "posterior")

    if isinstance(run.subject, VariantsOf):
        return run.basis.varying(everything=run.subject.everything)
    if isinstance(run.subject, PlanOf):
        return run.basis.planning(Plan.model_validate_json(run.subject.plan))
    subject: Any = run.basis or run.subject
    return stream(subject, focus, evaluate=False)
