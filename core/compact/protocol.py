"""What matching and measuring know about a compact prior."""

from typing import Protocol, Self

from ..arrays import Floats
from ..beliefs.gauge import Curves


class Compact(Protocol):
    """A distribution of latent vectors, each of which gives a function."""

    @property
    def size(self) -> int:
        """How many standard normal numbers make one draw."""

    def latents(self, standard: Floats) -> Floats:
        """From standard normal draws. Those are (draws, size)."""

    def curves(self, latents: Floats) -> Curves: ...

    def scores(self, standard: Floats) -> Floats:
        """For those draws, the slope of their log density by each of its settings: (draws, settings)."""

    def bends(self, step: Floats, standard: Floats) -> bool:
        """Whether a step changes those draws' log density much otherwise than their scores foretell."""

    def moved(self, step: Floats) -> Self:
        """With its settings changed by `step`."""
