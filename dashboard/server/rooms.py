"""A room while somebody has it open on this server: its answers' runs, and their scores.

The store is the truth, and is polled for what other replicas write. Answers are run only for a host, or for
guests after the reveal. On the replica that a guest drew on, their run is at hand already.
"""

import json
import logging
import threading
import time
from collections.abc import Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple, Protocol, cast
from weakref import WeakSet, WeakValueDictionary

from cachetools import TTLCache

from priorpad.core.editing import edits
from priorpad.core.editing.answers import Answer, answered, weighted
from priorpad.core.errors import InputError
from priorpad.core.evaluation.guesses import Scores, scores_of
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.workers import free_draws
from priorpad.core.loading import load_untrusted
from priorpad.core.results.result import Result
from priorpad.core.scene import Belief, Scene

from . import options
from .jobs import Job, Runner
from .models import model_of
from .room_store import RoomStore, Sent, Status, StoreError

_TICK_SECONDS = 0.3
_LOG = logging.getLogger(__name__)
_rooms: WeakValueDictionary[str, "Room"] = WeakValueDictionary()
_uses: TTLCache[Hashable, list[None]] = TTLCache(100_000, 60)
_lock = threading.Lock()
_scorer = ThreadPoolExecutor(1, "priorpad-scores")
_ticking = False


class Listener(Protocol):
    def notify(self) -> None: ...


class Guess(NamedTuple):
    """An answer that counts, with its run."""

    number: int
    answer: Answer
    job: Job[Result]

    @property
    def weight(self) -> float:
        return 1.0 if self.answer.weight is None else self.answer.weight

    @property
    def draws(self) -> Draws | None:
        result = self.job.latest
        return result.prior if result and result.prior.ready and not self.job.failed else None


def store() -> RoomStore:
    return RoomStore(options.rooms)


def check_rate(who: Hashable, what: str, most: int) -> None:
    """Counts one more, and raises InputError past `most` in the minute since their first."""
    with _lock:
        uses = _uses.setdefault((who, what), [])
        if len(uses) >= most:
            raise InputError(
                f"that is over the limit of {most} {what} a minute. Wait a little, and try again."
            )
        uses.append(None)


def room_of(key: str) -> "Room":
    """The one that all on this server share. Raises InputError if there is none."""
    global _ticking
    if (room := _rooms.get(key)) is None:
        room = Room(key)
    with _lock:
        room = _rooms.setdefault(key, room)
        if not _ticking:
            _ticking = True
            threading.Thread(target=_keep_ticking, name="priorpad-rooms", daemon=True).start()
    return room


def _keep_ticking() -> None:
    global _ticking
    while True:
        time.sleep(_TICK_SECONDS)
        with _lock:
            if not _rooms:
                _ticking = False
                return
        _tick_all()


def _tick_all() -> None:
    with _lock:
        rooms = list(_rooms.values())
    for room in rooms:
        try:
            room.tick()
        except Exception:
            _LOG.exception("A room failed")


class Room:
    """Its attributes are replaced whole, so any thread may read them.

    Attributes:
        question: The guests' pad.
        status: None once the room is gone.
        guesses: Empty unless answers are run.
        fit: The run of the rows alone, if there are any and answers are run.
    """

    def __init__(self, key: str) -> None:
        self.key = key
        question, self._earned = store().question(key)
        self.question = cast(Scene, load_untrusted(question.encode()))
        self.status: Status | None = store().status(key)
        self.guesses: list[Guess] = []
        self.fit: Job[Result] | None = None
        self._hosts: WeakSet[Listener] = WeakSet()
        self._guests: WeakSet[Listener] = WeakSet()
        self._is_hosted = False
        self._lock = threading.RLock()
        self._runner = Runner()
        self._known: dict[str, tuple[tuple[Belief, ...], Model]] = {}  # by the stored beliefs
        self._scoring: tuple[list[Guess], Future[Scores]] | None = None
        self._has_news = False
        self._has_public_news = False  # which guests are told too
        self._follow()

    @cached_property
    def scene(self) -> Scene:
        """The host's, which no guest is sent."""
        return cast(Scene, load_untrusted(store().scene(self.key).encode()))

    @cached_property
    def blank(self) -> Model:
        return cast(Model, model_of(self.question))

    @cached_property
    def of_the_rows(self) -> Model | None:
        """The model of all the rows, with nobody's beliefs. None if there are no rows."""
        if self.scene.data is None:
            return None
        bare = dict.fromkeys(["experts", "questions", "plan", "evaluation"]) | {
            "beliefs": [],
            "inference": {"compare": False},
        }
        model: Model = model_of(edits.update(edits.change(self.scene, **bare), "data", hidden=None))
        return model if len(model.data) else None

    @property
    def is_revealed(self) -> bool:
        return self.status is not None and self.status.state == "revealed"

    @property
    def posterior(self) -> Draws | None:
        """None until the data are revealed."""
        result = self.fit.latest if self.fit and self.is_revealed else None
        return result.posterior if result and result.posterior and result.posterior.ready else None

    @property
    def scores(self) -> Scores | None:
        """Of the present answers, once the data are revealed and every run has ended."""
        scoring = self._scoring
        is_ready = scoring and scoring[0] == self.guesses and scoring[1].done() and self.is_revealed
        return scoring[1].result() if scoring and is_ready else None

    def sent_by(self, guest: str) -> Sent | None:
        return next((each for each in self.status.sent if each.guest == guest), None) if self.status else None

    def model_for(self, sent: Sent) -> Model:
        return self._read(sent)[1]

    def admit(self, guest: Listener, most: int) -> None:
        with self._lock:
            if len(self._guests) >= most:
                raise InputError(f"the room has its limit of {most} guests at once. Try again in a while.")
            self._guests.add(guest)
            if len(self._guests) == 1:
                self._follow()

    def leave(self, guest: Listener) -> None:
        with self._lock:
            self._guests.discard(guest)

    def host(self, listener: Listener | None = None) -> None:
        """From now on its answers are run."""
        with self._lock:
            self._hosts.update(filter(None, [listener]))
            if not self._is_hosted:
                self._is_hosted = True
                self._follow()

    def refresh(self) -> None:
        """Take up what has changed in the store."""
        with self._lock:
            before = _public(self.status)
            try:
                if self.status is None or store().revision(self.key) == self.status.revision:
                    return
                self.status = store().status(self.key)
            except StoreError:
                return
            except InputError:
                self.status = None
            self._has_public_news |= _public(self.status) != before
            self._follow()

    def tick(self) -> None:
        """Tells the listeners of any news. Told by each of a hundred runs, they would never rest."""
        self.refresh()
        with self._lock:
            if not self._has_news:
                return
            self._has_news = False
            self._score()
            listeners = [*self._hosts, *(self._guests if self._has_public_news else ())]
            self._has_public_news = False
        for listener in listeners:
            listener.notify()

    def _changed(self) -> None:
        self._has_news = True

    def _scored(self, _: object) -> None:
        with self._lock:
            self._has_news = self._has_public_news = True

    def _follow(self) -> None:
        runs = self.status is not None and (self._is_hosted or (self.is_revealed and bool(self._guests)))
        counted = [each for each in self.status.sent if not each.removed] if self.status and runs else []
        self._known = {each.beliefs: self._read(each) for each in counted}
        answers = weighted([Answer(each.name, self._read(each)[0]) for each in counted], self._earned)
        of_the_rows = [self.of_the_rows] if runs and self.of_the_rows else []
        jobs = self._runner.follow([*map(self.model_for, counted), *of_the_rows], self._changed)
        self.guesses = list(map(Guess, (each.number for each in counted), answers, jobs))
        self.fit = jobs[-1] if of_the_rows else None
        self._changed()

    def _read(self, sent: Sent) -> tuple[tuple[Belief, ...], Model]:
        if (known := self._known.get(sent.beliefs)) is not None:
            return known
        beliefs = tuple(map(Belief.model_validate, json.loads(sent.beliefs)))
        return beliefs, model_of(answered(self.question, beliefs))

    def _score(self) -> None:
        guesses = self.guesses
        has_ended = self.fit and self.fit.succeeded and all(each.job.finished for each in guesses)
        drawn = {each.answer.name: (each.weight, each.draws) for each in guesses if each.draws}
        if has_ended and drawn and self.posterior and not (self._scoring and self._scoring[0] == guesses):
            self._scoring = guesses, _scorer.submit(scores_of, drawn, free_draws(self.blank), self.posterior)
            self._scoring[1].add_done_callback(self._scored)


def _public(status: Status | None) -> object:
    """What of it can change a guest's screen."""
    return status and (status.state, [each.number for each in status.sent if each.removed])
