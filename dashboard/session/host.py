"""What the host of a room can do. Each act goes to the store with the host's key."""

from collections.abc import Mapping, Sequence
from time import monotonic, sleep

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.editing.answers import (
    Collected,
    answer_in,
    answered,
    collected,
    name_key,
    question_of,
)
from priorpad.core.errors import InputError, at
from priorpad.core.loading import dumps
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.passing_on import without_unused_columns
from priorpad.core.scene.schema import Ask
from priorpad.core.tables import csv_text

from ..plots.description import Plot
from ..plots.room import Shown, room_plot
from ..plots.style import Palette
from ..server.jobs import DOWNLOAD_SECONDS
from ..server.models import model_of
from ..server.room_store import State
from ..server.rooms import Guess, check_rate, room_of, store

_POLL_SECONDS = 0.1


class Host:
    def __init__(self, key: str) -> None:
        """Raises InputError unless it is the host's key of a room."""
        self.key = key
        self.room = room_of(store().key_for(key))

    @classmethod
    def asking(cls, scene: Scene, ask: Ask, weights: Mapping[str, float], address: str | None) -> "Host":
        """Opens a room.

        Args:
            scene: It is `fit_to_ask`. The room keeps the columns that it uses.
            ask: The question.
            weights: As `earned_weights` gives them, or none.
            address: The asker's, for the limit on new rooms.
        """
        question = question_of(scene, ask)
        model_of(question)
        check_rate(address, "new rooms", limits.ROOMS_A_MINUTE)
        return cls(store().create(dumps(without_unused_columns(scene)), dumps(question), weights))

    @property
    def question(self) -> str:
        assert self.room.question.ask is not None
        return self.room.question.ask.text

    def set_state(self, state: State) -> None:
        if state == "revealed" and self.room.of_the_rows is None:
            raise InputError("the scene has no rows to reveal.")
        store().set_state(self.key, state)
        self.room.refresh()

    def hide_names(self, hidden: bool) -> None:
        store().hide_names(self.key, hidden)
        self.room.refresh()

    def remove(self, number: int, removed: bool) -> None:
        store().remove(self.key, number, removed)
        self.room.refresh()

    def delete(self) -> None:
        store().delete(self.key)
        self.room.refresh()

    def add(self, saved: Sequence[tuple[str, AnyScene]]) -> None:
        """Takes saved scenes, with their files' names, as answers."""
        answers = {}
        for name, scene in saved:
            with at(name):
                answer = answer_in(scene, self.room.question, name)
                model_of(answered(self.room.question, answer.beliefs))
                if name_key(answer.name) in answers:
                    raise InputError(
                        "another of these answers has the same name. Leave one out, or rename it."
                    )
                answers[name_key(answer.name)] = answer
        store().add(self.key, list(answers.values()))
        self.room.refresh()

    def label(self, number: int, name: str) -> str:
        """What the screen calls an answer."""
        status = self.room.status
        if status is None or not status.hides_names:
            return name
        return f"Guest {1 + sum(each.number < number for each in status.sent)}"

    @property
    def best(self) -> Guess | None:
        scores = self.room.scores
        name = scores and next(iter(scores.guesses))
        return next((each for each in self.room.guesses if each.answer.name == name), None)

    @property
    def picture(self) -> tuple[tuple[Shown, ...], object, Shown | None]:
        """All that `plot` depends on."""

        def shown(guess: Guess) -> Shown:
            return Shown(
                self.label(guess.number, guess.answer.name), guess.weight, guess.answer.beliefs, guess.draws
            )

        best = self.best
        return tuple(map(shown, self.room.guesses)), self.room.posterior, shown(best) if best else None

    def plot(self, palette: Palette) -> Plot:
        answers, _, best = self.picture
        return room_plot(self.room.blank, answers, self.room.posterior, best, palette)

    def adopted(self) -> Collected:
        """The room's scene with the answers as its experts, and the question as its subtitle.

        Rows that are not revealed are hidden, as a projector may be on.
        """
        self.room.host()
        self.room.refresh()
        if not self.room.guesses:
            raise InputError("there are no answers yet.")
        scene = self.room.scene
        hides = self.room.of_the_rows is not None and not self.room.is_revealed
        if scene.data is not None:
            scene = edits.update(scene, "data", hidden=hides or None)
        note = " ".join(filter(None, [scene.note, f"Asked: {self.question}"]))[: limits.NOTE_LENGTH]
        found = collected(edits.change(scene, note=note), [each.answer for each in self.room.guesses])
        return found._replace(
            remarks=found.remarks + ["The rows stay hidden until you show them, under Feedback."] * hides
        )

    @property
    def earned_weights(self) -> dict[str, float]:
        """By `name_key`, for a later question. There are none before the scores."""
        scores = self.room.scores
        return {name_key(name): weight for name, weight in scores.weights.items()} if scores else {}

    def scores_csv(self) -> str:
        """It waits for the scores, as other downloads do for their runs."""
        deadline = monotonic() + DOWNLOAD_SECONDS
        while (scores := self.room.scores) is None:
            if not self.room.guesses or monotonic() > deadline:
                raise InputError("there are no scores yet.")
            sleep(_POLL_SECONDS)
        weights = scores.weights
        rows = [
            ["answer", name, scores.rank(name), score, weights[name]]
            for name, score in scores.guesses.items()
        ]
        rows += [[kind, None, None, getattr(scores, kind), None] for kind in ("pool", "blank", "posterior")]
        return csv_text(["kind", "name", "rank", "crps", "next_weight"], rows)
